from datetime import date

import pytest

from peace_tui.engine.record import Record
from peace_tui.formatting.share_text import format_share_text
from peace_tui.play.game_requests import DailyRequest
from peace_tui.server.ssh_command import parse_ssh_command
from tests.support.games import make_deal, parse_cards

DAY = date(2026, 12, 27)
# The player wins a trick, loses one, declares war and wins it.
RECORD_WON_BY_4 = Record(
    make_deal("9C 2C 5C AC", "3D 8D 5D 4D", mode="duel"), parse_cards("3D 9C 2C 8D 5D 5C AC 4D")
)


def test_share_text_has_date_margin_par_and_trick_symbols():
    assert format_share_text(DAY, 6, RECORD_WON_BY_4) == (
        "Peace daily 2026-12-27\nWon +4 · par +6 · 2 short\n🟩⬜💥🟩\npeace daily 2026-12-27"
    )


def test_ascii_share_text_includes_practice_and_hint_labels():
    assert format_share_text(
        DAY, 2, RECORD_WON_BY_4, is_hinted=True, is_practice=True, is_ascii_only=True
    ) == (
        "Peace daily 2026-12-27, practice, with a hint\nWon +4, par +2, beat it by 2\nWL!W\n"
        "peace daily 2026-12-27"
    )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("9C", "Won +2, par +2, matched it"),
        ("5C", "Tied, par +2, 2 short"),
        ("2C", "Lost -2, par +2, 4 short"),
    ],
)
def test_share_text_names_win_tie_and_loss(answer, expected):
    record = Record(make_deal(answer, "5D", mode="duel"), parse_cards(f"5D {answer}"))
    assert format_share_text(DAY, 2, record, is_ascii_only=True).splitlines()[1] == expected


def test_share_text_on_server_ends_with_valid_ssh_command():
    text = format_share_text(date(2026, 1, 1), 6, RECORD_WON_BY_4, "ssh -t cards.example")
    assert text.endswith("\nssh -t cards.example daily 2026-01-01")
    command = text.split("cards.example")[1]
    ssh_command = parse_ssh_command(command, "xterm", {}, "ssh -t cards.example")
    assert ssh_command.request == DailyRequest(date(2026, 1, 1))
