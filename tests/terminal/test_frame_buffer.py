"""`FrameBuffer`, checked against a terminal emulator."""

import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from peace_tui.terminal.cells import CONTINUATION_CELL
from peace_tui.terminal.escapes import parse_cell_row
from peace_tui.terminal.frame_buffer import FrameBuffer

WIDTH, HEIGHT = 8, 6
COLOR_CODES = ["0", "38;5;22;48;5;7", "38;2;1;2;3;49", "31;42", "39;42", "33;42"]
ATTRIBUTE_CODES = ["1;31;42", "7", "7;31;42", "4;31;42", "4;33;42", "1;4;31;42"]
renditions = st.sampled_from(COLOR_CODES + ATTRIBUTE_CODES)
runs = st.tuples(renditions, st.text("a ♠", max_size=WIDTH))
styled_characters = st.tuples(renditions, st.sampled_from("a  ♠张伟"))
rows = st.lists(styled_characters, min_size=WIDTH, max_size=WIDTH)
writes = st.tuples(st.integers(1, HEIGHT), st.integers(1, WIDTH), runs)


def get_visible_cells(screen):
    cells = (screen.buffer[y][x] for y in range(HEIGHT) for x in range(WIDTH))
    return [normalize_cell(cell) for cell in cells]


def normalize_cell(cell):
    """Return `cell`, or only its background if it is a space without reverse or underline."""
    if cell.data == CONTINUATION_CELL:
        return CONTINUATION_CELL
    is_blank = cell.data == " " and not (cell.reverse or cell.underscore)
    return cell.bg if is_blank else cell


def assert_screens_equal(frames):
    """Assert that each of `frames` and its diff draw the same screen, and return the diffs."""
    expected_screen, actual_screen, frame_buffer = (
        pyte.Screen(WIDTH, HEIGHT),
        pyte.Screen(WIDTH, HEIGHT),
        FrameBuffer(),
    )
    frame_buffer.reset(WIDTH, HEIGHT)
    diffs = []
    for frame in frames:
        frame_buffer.apply_output(frame)
        diffs.append(frame_buffer.render_diff())
        pyte.Stream(expected_screen).feed(frame)
        pyte.Stream(actual_screen).feed(diffs[-1])
        assert get_visible_cells(actual_screen) == get_visible_cells(expected_screen)
        assert actual_screen.cursor.attrs == actual_screen.default_char, (
            "a frame left its colors on"
        )
        assert actual_screen.margins in (None, (0, HEIGHT - 1)), "a frame left a scroll region"
    return diffs


@given(st.lists(st.lists(writes, max_size=8), max_size=6))
def test_render_diff_draws_same_screen_as_textual_output(frames):
    assert_screens_equal(
        "".join(
            f"\x1b[{y};{x}H\x1b[{codes}m{text[: WIDTH + 1 - x]}\x1b[0m"
            for y, x, (codes, text) in frame
        )
        for frame in frames
    )


def encode_row(y, row):
    """Encode `row` in full, since Textual never writes half of a wide character."""
    output = f"\x1b[{y + 1};1H"
    available_width = WIDTH
    for codes, character in row:
        if available_width:
            cell_text = character if cell_len(character) <= available_width else " "
            output += f"\x1b[{codes}m{cell_text}\x1b[0m"
            available_width -= cell_len(cell_text)
    return output


@given(
    rows, st.lists(st.tuples(st.integers(0, WIDTH - 1), styled_characters), min_size=4, max_size=12)
)
def test_render_diff_handles_wide_characters_and_styled_spaces(row, changes):
    frames = [encode_row(0, row)]
    for index, character in changes:
        previous_row = encode_row(1, row)
        row[index] = character
        frames.append(encode_row(0, row) + previous_row)
    assert_screens_equal(frames)


def test_render_diff_is_empty_for_same_frame_and_scrolls_moved_rows():
    def encode_log(offset):
        return "".join(f"\x1b[{y};1H\x1b[31mline {offset + y}\x1b[0m" for y in range(2, 6))

    _, unchanged_diff, scrolled_diff = assert_screens_equal(
        [encode_log(0), encode_log(0), encode_log(1)]
    )
    assert unchanged_diff == ""
    assert scrolled_diff.count("line") == 1


def test_replace_cells_succeeds_only_where_old_text_is_uncovered():
    frame_buffer, screen = FrameBuffer(), pyte.Screen(WIDTH, HEIGHT)
    frame_buffer.reset(WIDTH, HEIGHT)
    frame_buffer.apply_output("\x1b[1;2Hold\x1b[2;2Hol|")
    text, red_renditions = parse_cell_row("\x1b[31mnew")
    results = [
        frame_buffer.replace_cells(1, y, [*"old"], [*text], red_renditions) for y in (0, 1, HEIGHT)
    ]
    pyte.Stream(screen).feed(frame_buffer.render_diff())
    assert results == [True, False, False]
    assert [row.strip() for row in screen.display[:2]] == ["new", "ol|"]
    assert screen.buffer[0][1].fg == "red"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zoë", "Zoë|"),
        ("李明", "李明|"),
        ("e\u0301\u202ex", "ex|"),
        ("a😀", "a😀|"),
        ("\x9b2J\x7f", "2J|"),
    ],
)
def test_text_after_wide_or_zero_width_character_keeps_its_column(text, expected):
    frame_buffer, screen = FrameBuffer(), pyte.Screen(WIDTH, HEIGHT)
    frame_buffer.reset(WIDTH, HEIGHT)
    frame_buffer.apply_output(f"\x1b[1;1H{text}\x1b[31m|\x1b[0m")
    pyte.Stream(screen).feed(frame_buffer.render_diff())
    assert screen.display[0].rstrip() == expected
