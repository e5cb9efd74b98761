"""The only uses of Textual's private API. Each has a test. pyproject.toml bounds the version."""

from typing import Any

from textual._styles_cache import StylesCache
from textual.app import App
from textual.worker import WorkerFailed


def clear_styles_cache() -> None:
    """Release the rendered lines of closed dialogs.

    An `lru_cache` keeps those of up to 1,024 widgets alive, about 80 KB per dialog frame.
    """
    StylesCache.get_inner_outer.cache_clear()


def get_app_exception(app: App[Any]) -> BaseException | None:
    """Return the exception that ended `app`, or None after a clean exit.

    Textual catches it, and publishes only a traceback that is wrapped to the window's width.
    """
    error = app._exception  # noqa: SLF001
    return error.error if isinstance(error, WorkerFailed) else error
