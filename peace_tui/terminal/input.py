"""A parser from terminal input to Textual events. Unknown sequences are dropped entirely.

Textual's parser is private, and replays an unknown sequence as key presses, so an unsolicited
reply from the terminal could deal a new game or quit.
"""

import codecs
import re
from collections.abc import Iterator

from textual import events

from peace_tui.terminal import key_names

TerminalEvent = events.InputEvent | events.Paste

MAX_PASTE_LENGTH = 1024
"""The characters kept from a paste, or from any other unterminated sequence."""

_PASTE_END = "\x1b[201~"
# The first matching alternative wins. No sequence consumes a ctrl+c, so it is always delivered.
_TOKEN_PATTERN = re.compile(
    r"""\x1b\[200~ (?: (?P<paste>.*?)\x1b\[201~ | .*(?=\x03\Z) )
    | (?P<incomplete>
        \x1b\[200~.*\Z
        | \x1b\[M[^\x03\x1b]{0,2}\Z
        | \x1b{1,2} (?: \[(?![0-9]+\$)[ -?]* | \[\[ | O[0-9;]* )? \Z
        | \x1b[]P_^X][^\x03\x07\x1b]*\x1b?\Z )
    | \x1b\[<(?P<button>[0-9]{1,3});(?P<x>[0-9]{1,4});(?P<y>[0-9]{1,4})(?P<press>[mM])
    | \x1b\[M[^\x03\x1b]{0,3}                        # a click, in the X10 encoding
    | \x1b[]P_^X][^\x03\x07\x1b]*(?:\x07|\x1b\\)?    # a reply: OSC, DCS, APC, PM or SOS
    | (?P<alt>\x1b(?!\x1b\[(?:200~|[<M])))? \x1b
      (?P<sequence> \[\[[A-E] | \[[0-9]+\$ | \[[ -?]*[@-~]? | O[0-9;]*[@-~]? )
    | \x1b(?P<chord>[^\x03\x1b])
    | (?P<character>.)""",
    re.VERBOSE | re.DOTALL,
)
# Input that is as likely to be the escape key or an alt chord as the start of a longer sequence.
_AMBIGUOUS_ESCAPE_PATTERN = re.compile(r"\x1b+[]P_^X]?")
# The characters that follow ESC in the sequence of a key, a click or a paste.
_SEQUENCE_INTRODUCERS = ("[", "O")
# What follows ESC in such a sequence, or the start of it. Nobody types this within the timeout.
_SEQUENCE_TAIL_PATTERN = re.compile(r"\[[0-9<A-Z[]|O[0-9A-Zj-y]")
_ESCAPE_TIMEOUT_SECONDS = 0.1
_SEQUENCE_TIMEOUT_SECONDS = 3.0
_WHEEL_EVENTS = {64: events.MouseScrollUp, 65: events.MouseScrollDown}


class InputParser:
    """An incremental parser, which buffers an incomplete sequence between calls to `feed`."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pending_text = ""
        self._has_escape_timed_out = False
        """Whether the last input was a lone ESC, which a stall may have split from its sequence."""

    @property
    def timeout_seconds(self) -> float | None:
        """The idle time after which to call `flush_pending`, or None if nothing is pending."""
        if not self._pending_text:
            return None
        if self._has_escape_timed_out or _AMBIGUOUS_ESCAPE_PATTERN.fullmatch(self._pending_text):
            return _ESCAPE_TIMEOUT_SECONDS
        return _SEQUENCE_TIMEOUT_SECONDS

    def feed(self, data: bytes) -> Iterator[TerminalEvent]:
        text = self._pending_text + self._decode(data)
        self._pending_text = ""
        if self._has_escape_timed_out and text in _SEQUENCE_INTRODUCERS:
            self._pending_text = text  # It is a key only if no more input follows it.
            return
        if self._has_escape_timed_out and _SEQUENCE_TAIL_PATTERN.match(text):
            text = f"\x1b{text}"
        self._has_escape_timed_out = False
        for token in _TOKEN_PATTERN.finditer(text):
            if token["incomplete"]:
                self._pending_text = _truncate_pending_text(token["incomplete"])
            elif token["paste"]:
                yield events.Paste(_join_lines(token["paste"][:MAX_PASTE_LENGTH]))
            elif token["button"]:
                yield from _parse_mouse_report(token)
            else:
                key = _parse_key(token)
                if key:
                    yield key

    def flush_pending(self) -> Iterator[TerminalEvent]:
        """Yield the keys that the pending text may stand for, or discard it if there are none."""
        pending_text = self._pending_text
        self._pending_text = ""
        self._has_escape_timed_out = False
        key = None
        if pending_text in _SEQUENCE_INTRODUCERS:
            key = key_names.parse_character(pending_text)
        elif not pending_text.strip("\x1b"):
            self._has_escape_timed_out = bool(pending_text)
            for escape in pending_text:
                yield events.Key("escape", escape)
        elif _AMBIGUOUS_ESCAPE_PATTERN.fullmatch(pending_text):
            key = key_names.add_alt_modifier(key_names.parse_character(pending_text[-1]))
        if key:
            yield key


def _parse_key(token: re.Match[str]) -> events.Key | None:
    if token["sequence"]:
        key = key_names.parse_sequence(token["sequence"])
        return key_names.add_alt_modifier(key) if token["alt"] else key
    if token["chord"]:
        return key_names.add_alt_modifier(key_names.parse_character(token["chord"]))
    if token["character"]:
        return key_names.parse_character(token["character"])
    return None


def _truncate_pending_text(pending_text: str) -> str:
    """Limit `pending_text`, keeping its start, which identifies it, and any partial terminator."""
    marker_length = len(_PASTE_END)
    if len(pending_text) <= MAX_PASTE_LENGTH + 2 * marker_length:
        return pending_text
    return f"{pending_text[: MAX_PASTE_LENGTH + marker_length]}0{pending_text[-marker_length:]}"


def _join_lines(text: str) -> str:
    """Join `text` into one line for a text field: a command copied from a window may be wrapped."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _parse_mouse_report(report: re.Match[str]) -> Iterator[events.MouseEvent]:
    button = int(report["button"])
    x = int(report["x"]) - 1
    y = int(report["y"]) - 1
    if button in _WHEEL_EVENTS:
        yield _WHEEL_EVENTS[button](None, x, y, 0, 0, 0, False, False, False)
    elif button == 0:
        event_type = events.MouseDown if report["press"] == "M" else events.MouseUp
        yield event_type(None, x, y, 0, 0, 1, False, False, False)
