import io
import json
import subprocess
from contextlib import closing
from datetime import date

import pytest

from peace_tui.engine import Deal, Rules
from peace_tui.engine.habits import Habit, HabitCost, SkillScore
from peace_tui.engine.puzzles import generate_puzzle
from peace_tui.files.challenge import encode_challenge
from peace_tui.store.history import HistoryStore
from tests.support.games import make_stored_duel, save_game
from tests.support.terminal import PEACE_COMMAND

PLAY_AGAIN_PROMPT = "Play another round? (y/n)"
SHORT_DUEL_FILE = "mode: duel\nplayer: 5C 6C 7C 8C QC 2H\ndealer: 5D 9D 10D JD KD 3H\n"


@pytest.fixture
def run_with_stdin(run_cli, monkeypatch):
    """A function that runs `peace` in this process, with the bytes `stdin` as its input."""

    def run_command(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return subprocess.CompletedProcess(arguments, *run_cli(*arguments))

    return run_command


def parse_events(output):
    return list(map(json.loads, output.splitlines()))


@pytest.fixture
def run_short_duel(run_with_stdin, tmp_path):
    """A function that plays `SHORT_DUEL_FILE` with `extra_lines` appended."""

    def run_duel(*options, extra_lines="", stdin=b""):
        (tmp_path / "duel").write_text(SHORT_DUEL_FILE + extra_lines)
        return run_with_stdin("text", "--deal", tmp_path / "duel", *options, stdin=stdin)

    return run_duel


def test_peace_prints_expected_transcript():
    command = [*PEACE_COMMAND, "text", "--deal", "-"]
    assert subprocess.check_output(command, input="player: 2C\ndealer: AH", text=True) == (
        "Let's play some Peace!\n\n"
        "Trick number: 1\nPlayer played: 2C\nDealer played: AH\nDealer's card wins.\n\n"
        "Game is over, let's tally who won.\n"
        "Player's win pile has 0 cards.\nDealer's win pile has 2 cards.\nDealer wins!\n\n"
        f"{PLAY_AGAIN_PROMPT}\n"
    )


def test_war_prints_wars_and_end_reason(run_with_stdin):
    text = run_with_stdin("text", "--mode", "war", "--seed", "7").stdout
    assert "War! There are 8 cards in limbo.\nPlayer has 24 cards, dealer has 20." in text
    assert "The dealer ran out of cards in the middle of a war.\nYou win!" in text


@pytest.mark.parametrize(
    ("stdin", "round_count", "prompt_count"),
    [
        (b"", 1, 1),
        (b" Y \nyes\nNO\ny\n", 3, 3),
        (b"what\n\n\xff\nq\ny\n", 1, 4),
        (b"Quit\ny\n", 1, 1),
    ],
)
def test_play_again_prompt_repeats_until_valid_answer(
    run_with_stdin, stdin, round_count, prompt_count
):
    result = run_with_stdin("text", "--seed", "7", stdin=stdin)
    text = result.stdout
    assert result.returncode == 0
    assert text.count("Let's play") == round_count
    assert text.count(PLAY_AGAIN_PROMPT) == prompt_count
    distinct_rounds = {part.partition("Game is")[0] for part in text.split("Let's play")[1:]}
    assert len(distinct_rounds) == round_count


def test_json_prints_deal_trick_and_end_events(run_cli, tmp_path):
    (tmp_path / "loop").write_text("mode: war\nplayer: 9H JH KH\ndealer: 10S QS")
    deal, trick, *_, end = map(
        json.loads, run_cli("text", "--json", "--deal", tmp_path / "loop")[1].splitlines()
    )
    assert deal == {
        "event": "deal",
        "mode": "war",
        "seed": None,
        "rules": {"down": 3, "pickup": "winner-first", "short": "lose"},
        "player": ["9H", "JH", "KH"],
        "dealer": ["10S", "QS"],
    }
    assert trick == {
        "event": "trick",
        "number": 1,
        "player": "9H",
        "dealer": "10S",
        "winner": "dealer",
        "score": {"player": 2, "dealer": 3},
        "limbo": 0,
        "odds": None,
    }
    assert end == {"event": "end", "winner": None, "reason": "loop", "tricks": 22, "period": 6}


def test_json_includes_face_down_cards_and_odds(run_cli):
    deal, *tricks, _ = parse_events(run_cli("text", "--json", "--mode", "war", "--seed", 7)[1])
    assert tricks[6]["face_down"] == {side: deal[side][7:10] for side in ("player", "dealer")}
    assert all(("face_down" in trick) == (trick["winner"] is None) for trick in tricks)
    *_, last_trick, end = parse_events(run_cli("text", "--json", "--seed", 3)[1])
    assert end["winner"] == "player"
    assert last_trick["odds"] == {"player": 1, "dealer": 0}


def test_duel_reprompts_until_card_is_valid(run_short_duel):
    text = run_short_duel(stdin=b"AS\n\x1b[2J\n\nhint\n five of clubs \nq\n6\n7\n8\nn\n").stdout
    assert "Dealer led: 5D\nYour hand: 5C 6C 7C 8C QC\nWhat do you answer to 5D?\n" in text
    assert "'AS' is not in your hand" in text
    assert "\x1b" not in text
    assert "Estimate: " in text
    assert "Player answered: 5C\nWar! There are 4 cards in limbo." in text
    assert "What do you lead?\nTrick number: 2\nPlayer led: QC\nDealer answered: KD" in text
    gameplay_text, game_over_text = text.split("Game is over")
    assert "2H" not in gameplay_text
    assert "3H" not in gameplay_text
    assert (
        f"Laid face down: player 2H, dealer 3H.\nDealer wins!\n\n{PLAY_AGAIN_PROMPT}"
        in game_over_text
    )


@pytest.mark.parametrize("stdin", [b"", b"QUIT\ny\n"])
def test_duel_on_quit_or_eof_prints_seed_command(run_with_stdin, stdin):
    result = run_with_stdin(
        "text", "--mode", "duel", "--seed", "7", "--level", "sharp", stdin=stdin
    )
    assert result.returncode == 0
    assert result.stdout.endswith(
        "unfinished.\nTo play this deal again: peace text --mode duel --seed 7 --level sharp\n"
    )


def test_json_duel_hides_seed_and_face_down_cards_until_end():
    command = [*PEACE_COMMAND, "text", "--mode", "duel", "--level", "sharp", "--json"]
    events = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for event in map(json.loads, process.stdout):
            events.append(event)
            if event["event"] == "turn":
                tying_cards = [
                    card for card in event["hand"] if card[:-1] == (event["led"] or "")[:-1]
                ]
                print((tying_cards or event["hand"])[0], file=process.stdin, flush=True)
    assert process.returncode == 0
    deal, *middle_events, end = events
    assert deal.keys() == {"event", "mode", "seed", "rules", "level"}
    assert deal["seed"] is None
    face_down = end["face_down"]["player"] + end["face_down"]["dealer"]
    assert not [card for card in face_down if card in json.dumps(middle_events)]
    hands = Deal.shuffled(Rules(mode="duel"), end["seed"]).hands
    assert set(middle_events[0]["hand"]) == set(map(str, hands.player[:5]))
    assert set(end["face_down"]["dealer"]) <= set(map(str, hands.dealer))


def test_json_duel_prints_turn_and_trick_then_fails_on_eof(run_with_stdin):
    result = run_with_stdin("text", "--mode", "duel", "--seed", "7", "--json", stdin=b"5H\r\n")
    deal, turn, trick, lead = parse_events(result.stdout)
    assert deal["seed"] == 7
    assert turn == {
        "event": "turn",
        "number": 1,
        "hand": ["5H", "6C", "7C", "KC", "KD"],
        "led": "2S",
    }
    assert trick == {
        "event": "trick",
        "number": 1,
        "player": "5H",
        "dealer": "2S",
        "winner": "player",
        "score": {"player": 2, "dealer": 0},
        "limbo": 0,
    }
    assert lead["led"] is None
    assert result.returncode == 2
    assert "trick 2: the input ended before a card" in result.stderr


@pytest.mark.parametrize("stdin", [b"AS\n", b"5\n", b"5C 6C\n", b"\n5C\n", b"\xff\n"])
def test_json_duel_rejects_card_not_in_hand(run_short_duel, stdin):
    result = run_short_duel("--json", stdin=stdin)
    assert result.returncode == 2
    assert "is not a card from the hand 5C 6C 7C 8C QC" in result.stderr


def play_json(*options, choose_card=lambda turn: turn["hand"][0], max_trick_count=None):
    """Play `peace text --json` and return its events. Kill it after `max_trick_count` tricks."""
    command = [*PEACE_COMMAND, "text", *map(str, options), "--json"]
    events = []
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for event in map(json.loads, process.stdout):
            events.append(event)
            if (
                event["event"] == "turn"
                and max_trick_count is not None
                and event["number"] > max_trick_count
            ):
                process.kill()
            elif event["event"] == "turn":
                print(choose_card(event), file=process.stdin, flush=True)
    return events


def get_margin(events):
    score = events[-2]["score"]
    return score["player"] - score["dealer"]


@pytest.mark.parametrize(
    ("ties", "expected"), [("void", "Tie. Both cards leave"), ("carry", "Tie. There are 2 cards")]
)
def test_peace_tie_prints_tie_instead_of_war(run_with_stdin, tmp_path, ties, expected):
    (tmp_path / "deal").write_text("player: 9S 2C\ndealer: 9C 3C")
    text = run_with_stdin("text", "--deal", tmp_path / "deal", "--ties", ties).stdout
    assert expected in text
    assert "War" not in text


def test_past_daily_deal_is_practice_with_par_and_share_text():
    events = play_json("--daily", "2026-01-01")
    deal, *_, end = events
    assert (deal["daily"], deal["par"], deal["seed"]) == ("2026-01-01", 6, None)
    assert (deal["level"], deal["practice"]) == ("sharp", True)
    assert end["seed"] == 3455571466790096887
    assert "2026-01-01, practice" in end["share"]
    assert f"{get_margin(events):+}" in end["share"]
    assert end["challenge"] is None


def test_daily_deal_prints_share_command_without_challenge_code(run_with_stdin):
    end = play_json("--daily", "2026-01-01")[-1]
    program, *arguments = end["share"].splitlines()[-1].split()
    events = play_json(*arguments)
    assert (program, events[-1]) == ("peace", end)
    stdin = "\n".join(event["player"] for event in events if event["event"] == "trick")
    text = run_with_stdin("text", *arguments, stdin=stdin.encode()).stdout
    assert end["share"] in text
    assert "challenge" not in text


def test_challenge_resumes_after_process_is_killed(run_with_stdin):
    code = encode_challenge(Deal.shuffled(Rules(mode="duel"), 7), 2)
    initial_events = play_json(
        "--challenge", code, max_trick_count=2, choose_card=lambda turn: turn["hand"][-1]
    )
    assert "It resumes next time" in run_with_stdin("text", "--challenge", code).stdout
    resumed_events = play_json("--challenge", code)
    assert resumed_events[1:3] == [event for event in initial_events if event["event"] == "trick"]
    assert play_json("--challenge", code, max_trick_count=0)[1]["number"] == 1


def test_review_reports_cards_lost_and_costliest_habit(run_with_stdin):
    options = "--mode", "duel", "--seed", "7", "--review"
    events = play_json(*options, choose_card=lambda turn: turn["hand"][-1])
    end = events[-1]
    assert end["given_away"] > sum(mistake["cost"] for mistake in end["review"]) > 0
    stdin = "\n".join(event["player"] for event in events if event["event"] == "trick")
    text = run_with_stdin("text", *options, stdin=stdin.encode()).stdout
    assert f"You gave away about {round(end['given_away'])} cards." in text
    assert end["habit"]
    assert "Habit:" not in text


def test_review_names_habit_that_recurs_in_history(run_with_stdin, home):
    for game_id in (1, 2, 3):
        save_game(home / "history.db", make_stored_duel(game_id, "easy"))
        with closing(HistoryStore(home / "history.db")) as history:
            history.save_skill_score(game_id, SkillScore(3, [HabitCost(Habit.SHUNS_WAR, 2, 3)]))
    (home / "duel").write_text("mode: duel\nplayer: 5C\ndealer: 9D")
    text = run_with_stdin("text", "--deal", str(home / "duel"), "--review", stdin=b"5C\n").stdout
    assert "Habit: passing up a good war, 6 times in 3 games." in text


def test_review_of_forced_moves_reports_no_cards_lost(tmp_path):
    (tmp_path / "duel").write_text("mode: duel\nplayer: 5C\ndealer: 9D")
    end = play_json("--deal", tmp_path / "duel", "--review")[-1]
    assert (end["given_away"], end["habit"]) == (0, None)


@pytest.mark.parametrize(
    ("stdin", "first_attempt_count"),
    [(b"2\nk\na\n", 1), (b"hint\n2\nk\na\n", 0), (b"k\na\n2\ny\n2\nk\na\n", 0)],
)
def test_puzzle_after_hint_or_failure_is_not_first_attempt(
    run_with_stdin, run_cli, stdin, first_attempt_count
):
    run_with_stdin("text", "puzzle", "1", stdin=stdin)
    assert f"Puzzles: 1 solved, {first_attempt_count} at the first try" in run_cli("history")[1]


def test_killed_daily_first_attempt_resumes_before_practice_is_allowed(run_cli):
    initial_events = play_json(
        "daily", max_trick_count=3, choose_card=lambda turn: turn["hand"][-1]
    )
    resumed_events = play_json("daily")
    assert not resumed_events[0]["practice"]
    assert resumed_events[1:4] == [event for event in initial_events if event["event"] == "trick"]
    assert resumed_events[4] == initial_events[-1]
    assert play_json("daily")[0]["practice"]
    entries = json.loads(run_cli("history", "--json")[1])
    assert [(entry["daily"], entry.get("practice")) for entry in entries] == [
        (str(date.today()), True),
        (str(date.today()), None),
    ]


def test_daily_first_attempt_confirms_hint_and_hides_seed(run_with_stdin, run_cli):
    text = run_with_stdin("text", "daily", stdin=b"hint\nn\nquit\n").stdout
    assert "a win will not count" in text
    assert "Estimate" not in text
    assert "seed" not in text
    run_with_stdin("text", "daily", stdin=b"hint\ny\nquit\n")
    assert "with a hint" in play_json("daily")[-1]["share"]


def test_challenge_replays_same_game_and_returns_code():
    original_events = play_json("--mode", "duel", "--level", "easy", "--down", 1)
    code = original_events[-1]["challenge"]
    challenge_events = play_json("--challenge", f" {code.lower()}. ")
    assert (challenge_events[0]["par"], challenge_events[0]["seed"]) == (
        get_margin(original_events),
        None,
    )
    assert challenge_events[1:] == original_events[1:]


def test_puzzle_requires_solution_rank_and_advances_when_solved():
    game = generate_puzzle(1).record.replay()

    def choose_best_card(turn):
        while game.turn == "dealer":
            game.move(game.suggest())
        card = game.suggest("master")
        game.move(card)
        return card

    deal, turn, *_, end = play_json("puzzle", choose_card=choose_best_card)
    assert deal["puzzle"].keys() == {"number", "goal", "player", "dealer", "score", "limbo", "led"}
    assert (deal["puzzle"]["player"], deal["puzzle"]["led"]) == (turn["hand"], turn["led"])
    assert end["solved"] is True
    assert play_json("puzzle", max_trick_count=0)[0]["puzzle"]["number"] == 4
    solution_rank = str(game.plays[len(generate_puzzle(1).record.plays)])[:-1]
    *_, end = play_json(
        "--puzzle",
        1,
        "--review",
        choose_card=lambda turn: max(turn["hand"], key=lambda card: card[:-1] != solution_rank),
    )
    assert end["solved"] is False
    assert (end["review"][0]["trick"], end["review"][0]["exact"]) == (turn["number"], True)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--daily 2999-01-01", "in the future"),
        ("--daily 2026-02-30", "no such day"),
        ("--daily tomorrow", "not a date"),
        ("--daily --seed 7", "--seed"),
        ("--daily --down 2", "--down"),
        ("--daily --mode war", "--mode"),
        ("--daily --puzzle", "not allowed"),
        ("--puzzle 0", "from 1 to 9,999"),
        ("--puzzle 10000", "from 1 to 9,999"),
        ("--puzzle 3 --deal file", "--deal"),
        ("--challenge ABCD", "cut off"),
    ],
)
def test_daily_puzzle_and_challenge_reject_invalid_options(run_cli, options, expected_message):
    status, output, stderr = run_cli(*options.split())
    assert (status, output) == (2, "")
    assert expected_message in stderr


def test_plays_from_game_file_are_applied_without_prompt(run_short_duel):
    _, trick, turn = parse_events(run_short_duel("--json", extra_lines="plays: KD 5C JD").stdout)
    assert trick["dealer"] == "KD"
    assert turn["led"] == "JD"
