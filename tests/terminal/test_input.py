"""`InputParser`, which converts terminal input to events."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events
from textual.keys import _character_to_key

from peace_tui.terminal.input import MAX_PASTE_LENGTH, InputParser

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
KEY_NAMES_BY_INPUT = {
    " \rQ?\x03": "space enter Q question_mark ctrl+c",
    "\x1b[A\x1bOH\x1b[6~\x1b[3~\x7f": "up home pagedown delete backspace",
    "\x1b[1;5D\x1b[1;2H\x01\x05\x15\x17": "ctrl+left shift+home ctrl+a ctrl+e ctrl+u ctrl+w",
    "\x1bOp\x1bOy\x1bOk\x1bOm\x1bOM": "0 9 plus minus enter",
    "é李♠": "é 李 black_spade_suit",
    "\x1b": "escape",
    "\x1b\x1b": "escape escape",
    "\x1bf\x1bd\x1bQ\x1b \x1b\x7f\x1bé": "alt+f alt+d alt+Q alt+space alt+backspace alt+é",
    "\x1b\x1b[A\x1b]": "alt+up alt+right_square_bracket",
    "\x1b\x03": "escape ctrl+c",
}
IGNORED_SEQUENCES = {
    "mode report": "\x1b[?2026;2$y",
    "long CSI": "\x1b[?" + "64;" * 2000 + "c",
    "X10 click": "\x1b[M qq",
    "OSC": "\x1b]11;rgb:ffff/dddd/0000\x1b\\",
    "long OSC": "\x1b]52;c;" + "fq" * 2000 + "\a",
    "DCS": "\x1bP>|xterm(379)\x1b\\",
    "APC": "\x1b_Gi=1;found\x1b\\",
    "PM": "\x1b^fq\x1b\\",
    "SOS": "\x1bXfq\x1b\\",
    "Linux F4": "\x1b[[D",
    "modified SS3": "\x1bO2Q\x1bO1;5S\x1bO5F",
    "rxvt's shift+delete": "\x1b[3$",
    "alt+up with a modifier code": "\x1b[1;3A",
    "unmatched paste end": PASTE_END,
    "empty paste": PASTE_START + PASTE_END,
    "control characters": "\0\x1c\x9b",
}


def parse_events(text, chunk_size=4096, parser=None):
    data = text.encode(errors="surrogateescape")
    parser = parser or InputParser()
    parsed_events = [
        event
        for offset in range(0, len(data), chunk_size)
        for event in parser.feed(data[offset : offset + chunk_size])
    ]
    return [*parsed_events, *parser.flush_pending()]


def parse_key_names(text, chunk_size=4096, parser=None):
    return [
        event.key if isinstance(event, events.Key) else f"<{event.text}>"
        for event in parse_events(text, chunk_size, parser)
    ]


@pytest.fixture(params=[1, 3, 4096], ids="{} bytes at a time".format)
def chunk_size(request):
    return request.param


@pytest.mark.parametrize("text", KEY_NAMES_BY_INPUT)
def test_parser_maps_input_to_key_names(text, chunk_size):
    assert parse_key_names(text, chunk_size) == KEY_NAMES_BY_INPUT[text].split()


@pytest.mark.parametrize("sequence_name", IGNORED_SEQUENCES)
def test_parser_drops_entire_non_key_sequence(sequence_name, chunk_size):
    assert parse_key_names(f"a{IGNORED_SEQUENCES[sequence_name]}b", chunk_size) == ["a", "b"]


def test_parser_drops_invalid_utf8():
    assert parse_key_names("\udcff\udcfe\udce2\udc99 ") == ["space"]


def test_printable_characters_have_textual_key_names():
    text = string.ascii_letters + string.digits + string.punctuation + " ßж€“😀"
    assert "".join(key.character for key in parse_events(text)) == text
    assert parse_key_names(text) == list(map(_character_to_key, text))


def test_paste_is_joined_into_one_printable_line(chunk_size):
    assert parse_key_names(f"\x1b{PASTE_START}funny\r\n  é\x1b[A\a{PASTE_END}q", chunk_size) == [
        "escape",
        "<funny é[A>",
        "q",
    ]


def test_ctrl_c_inside_paste_emits_no_key_event():
    assert parse_key_names(f"{PASTE_START}a\x03f{PASTE_END}") == ["<af>"]


def test_long_paste_is_truncated_while_buffering():
    parser = InputParser()
    assert list(parser.feed(PASTE_START.encode())) == []
    for _ in range(100):
        assert list(parser.feed(b"f" * 4096)) == []
    assert len(parser._pending_text) < 2 * MAX_PASTE_LENGTH
    (paste,) = parser.feed(PASTE_END.encode())
    assert paste.text == "f" * MAX_PASTE_LENGTH


def test_incomplete_sequence_has_longer_timeout_than_escape_and_is_discarded():
    escape_parser, paste_parser = InputParser(), InputParser()
    assert [*escape_parser.feed(b"\x1b"), *paste_parser.feed(f"{PASTE_START}fun".encode())] == []
    assert escape_parser.timeout_seconds < paste_parser.timeout_seconds
    assert list(paste_parser.flush_pending()) == []
    assert paste_parser.timeout_seconds is None
    assert [event.key for event in paste_parser.feed(b"q")] == ["q"]


def parse_after_escape_timeout(text, chunk_size):
    parser = InputParser()
    assert [event.key for event in (*parser.feed(b"\x1b"), *parser.flush_pending())] == ["escape"]
    return parse_key_names(text, chunk_size, parser)


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("[5~", ["pageup"]),
        ("[F", ["end"]),
        ("OF", ["end"]),
        ("[1;5D", ["ctrl+left"]),
        ("[15~", []),
        ("[[D", []),
        (f"[200~fq{PASTE_END}", ["<fq>"]),
    ],
)
def test_sequence_split_after_escape_is_rejoined(tail, expected, chunk_size):
    assert parse_after_escape_timeout(f"{tail}q", chunk_size) == [*expected, "q"]


@pytest.mark.parametrize("text", ["[", "O", "5", "[r", "q[5~"])
def test_keys_typed_after_escape_are_kept(text, chunk_size):
    assert parse_after_escape_timeout(text, chunk_size) == parse_key_names(text)


@given(
    st.lists(
        st.sampled_from([*"\x1b\x1b\x1b[[]OMP_<;1~f\a\\", PASTE_START, PASTE_END]), max_size=12
    )
)
def test_ctrl_c_is_emitted_after_any_prefix(fragments):
    assert parse_events("".join(fragments) + "\x03")[-1].key == "ctrl+c"
