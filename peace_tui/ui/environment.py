"""The runtime environment: local or hosted, and the terminal's capabilities."""

import locale
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
lazy import ctypes

_TRUE_COLOR_TERMS = ("kitty", "alacritty", "foot", "ghostty", "wezterm", "direct", "truecolor")
_MONOCHROME_TERMS = ("vt52", "vt100", "vt102", "vt220")


class ColorDepth(IntEnum):
    TRUE_COLOR = 0
    COLORS_256 = 1
    COLORS_16 = 2
    NO_COLOR = 3


@dataclass(frozen=True)
class Environment:
    color_depth: ColorDepth = ColorDepth.TRUE_COLOR
    is_ascii_only: bool = False
    is_mouse_enabled: bool = False
    is_remote: bool = False
    """Whether the terminal is connected over SSH, where animations use fewer frames."""
    is_animation_enabled: bool = True
    is_hosted: bool = False
    """Whether the app runs under `peace serve`, where expensive work is capped."""
    command_prefix: str = "peace --mode"
    """The start of a shell command that opens a game in this environment."""
    startup_notices: tuple[str, ...] = ()
    is_busy: Callable[[], bool] = bool
    """Returns whether the host is currently too loaded to animate."""
    reserve_animation: Callable[[], bool] = lambda: True
    """Reserves CPU time for one animation. Returns False if the shared budget is exhausted."""

    @classmethod
    def from_local_terminal(cls, force_ascii: bool, force_mouse: bool) -> Environment:
        """Detect the environment from this process's variables and locale."""
        environ = dict(os.environ)
        if is_in_browser():
            # TERM and the locale describe the host, not the browser.
            return cls(
                is_ascii_only=force_ascii,
                is_mouse_enabled=True,
                is_animation_enabled=is_animation_allowed(environ),
            )
        if environ.get("LC_CTYPE") == "C.UTF-8" and _is_c_locale_coerced():
            del environ["LC_CTYPE"]  # set by Python's C locale coercion, not by the user
        is_remote = bool(environ.keys() & {"SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"})
        if sys.platform == "win32" and not is_remote:
            # Consoles support true color since Windows 10 1703, but do not set COLORTERM.
            environ.setdefault("COLORTERM", "truecolor")
        is_non_utf8_encoding = sys.platform != "win32" and not _is_utf8(locale.getencoding())
        return cls(
            detect_color_depth(environ),
            is_ascii_only=force_ascii or is_non_utf8_encoding or has_non_utf8_locale(environ),
            is_mouse_enabled=force_mouse or not is_remote,
            is_remote=is_remote,
            is_animation_enabled=is_animation_allowed(environ),
        )


def is_in_browser() -> bool:
    """Return whether `textual serve` started this process for a web client."""
    return os.environ.get("TEXTUAL_DRIVER", "").endswith(":WebDriver")


def is_dumb_terminal(terminal_type: str) -> bool:
    return terminal_type.lower() in ("dumb", "unknown")


def detect_color_depth(environ: Mapping[str, str]) -> ColorDepth:
    terminal_type = environ.get("TERM", "").lower()
    if environ.get("NO_COLOR") or terminal_type in _MONOCHROME_TERMS:
        return ColorDepth.NO_COLOR
    # GNU screen inherits the outer terminal's COLORTERM, but does not support true color.
    if "STY" not in environ and (
        environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
        or any(name in terminal_type for name in _TRUE_COLOR_TERMS)
    ):
        return ColorDepth.TRUE_COLOR
    return ColorDepth.COLORS_256 if "256" in terminal_type else ColorDepth.COLORS_16


def has_non_utf8_locale(environ: Mapping[str, str]) -> bool:
    """Return whether `environ` names a locale whose encoding lacks the suit symbols."""
    locale_name = environ.get("LC_ALL") or environ.get("LC_CTYPE") or environ.get("LANG") or ""
    return locale_name in ("C", "POSIX") or ("." in locale_name and not _is_utf8(locale_name))


def is_animation_allowed(environ: Mapping[str, str]) -> bool:
    return environ.get("TEXTUAL_ANIMATIONS", "").lower() != "none"


def _is_c_locale_coerced() -> bool:
    """Return whether Python replaced the C locale by setting LC_CTYPE at startup (PEP 538).

    `os.environ` and `locale.getencoding` are the same as if the user had set LC_CTYPE, and only
    the C API exposes the difference.
    """
    get_config = ctypes.pythonapi.PyConfig_Get
    get_config.restype = ctypes.py_object
    return bool(get_config(b"coerce_c_locale"))


def _is_utf8(name: str) -> bool:
    return "utf8" in name.lower().replace("-", "")
