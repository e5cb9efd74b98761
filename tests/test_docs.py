import doctest
import json
import re
import shlex
import subprocess
from datetime import date
from pathlib import Path

import pytest

from peace_tui.checker.loader import load_game
from peace_tui.cli import COMMANDS
from peace_tui.cli.completion import build_full_parser
from peace_tui.engine import Game
from peace_tui.engine.daily import find_daily_deal
from peace_tui.engine.record import Record
from peace_tui.files.source import SourceFile
from peace_tui.formatting.share_text import format_share_text
from tests.support.terminal import PEACE_COMMAND

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def get_code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_command(command, stdin_text=""):
    result = subprocess.run(
        [*PEACE_COMMAND, *command.split()], input=stdin_text, capture_output=True, text=True
    )
    return result.stdout.splitlines()


def iter_documented_commands():
    """Yield (page name, arguments) for each documented command that has no placeholder."""
    for page in PAGES:
        text = page.read_text("utf-8")
        lines = re.findall(r"^(?:\$ )?peace ([^|<>\n]*)", text, re.MULTILINE)
        for line in lines + re.findall(r"`peace ([^`|<>]*)`", text):
            is_hashed_text = line == "daily 2026-12-27 0"
            if not (is_hashed_text or re.search(r"\b[A-Z]+\b|[\[$]|--completion|--help", line)):
                yield page.name, shlex.split(line, comments=True)


def test_parser_accepts_every_documented_command():
    parser = build_full_parser()
    commands = list(iter_documented_commands())
    assert len(commands) > 40
    for page, arguments in commands:
        if arguments[0] == "text" or arguments[0] not in COMMANDS:
            arguments[:] = parser.expand_game_alias(arguments)
        # A command is often named alone, without the file that it needs.
        if len(arguments) > 1 or arguments[0] not in ("check", "export", "replay", "tournament"):
            assert parser.parse_args(arguments), page


def test_documented_json_matches_text_command_output():
    war, duel = get_code_blocks("reference.md", "json")
    actual = [json.loads(line) for line in run_command("text --json --mode war --seed 7")]
    for hand in ("player", "dealer"):
        actual[0][hand][2:] = ["..."]
    assert [json.loads(line) for line in war.splitlines()] == [actual[0], actual[1], actual[-1]]
    documented = duel.splitlines()
    stdin_text = documented.pop(2)
    assert run_command("text --json --mode duel --seed 7", stdin_text)[:3] == documented


def test_documented_text_duel_matches_actual_output():
    command, _, *documented = get_code_blocks("reference.md", "console")[0].splitlines()
    documented.remove("5")
    actual = run_command(command.removeprefix("$ peace "), "5\n")
    assert "\n".join(documented) in "\n".join(actual)


def test_documented_share_text_matches_its_daily_deal():
    day = date(2026, 12, 27)
    daily_deal = find_daily_deal(day)
    game = Game(daily_deal.deal)
    while game.turn:
        game.move(game.suggest("sharp"))
    manual = (ROOT / "docs" / "duel.md").read_text("utf-8")
    assert format_share_text(day, daily_deal.par, Record.from_game(game)) in manual


def test_library_doctests_pass():
    result = doctest.testfile(
        str(ROOT / "docs" / "library.md"), module_relative=False, encoding="utf-8"
    )
    assert result.attempted > 0
    assert result.failed == 0


def test_documented_game_files_load():
    files = (ROOT / "docs" / "reference.md").read_text("utf-8").split("## Game files")[1]
    game_file, duel = files.split("```")[1:4:2]
    assert load_game(SourceFile("example", game_file), {}).deal.rules.pickup == "loser-first"
    assert load_game(SourceFile("example", duel), {}).tricks == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_existing_file_and_anchor(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        text = target.read_text("utf-8", errors="replace")  # The target may be an image.
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]
        assert anchor in ["", *anchors], f"{file}#{anchor}"
