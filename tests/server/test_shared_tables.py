"""Shared tables over SSH."""

import asyncio
import os
import random
import re
import resource
import signal
import subprocess
from contextlib import AsyncExitStack, closing, suppress

import asyncssh
import pyte
import pytest

from peace_tui.store.history import HistoryStore
from tests.support.client import connect_client, generate_key, open_game
from tests.support.processes import get_live_pids
from tests.support.serving import create_key_file
from tests.support.terminal import (
    ESC,
    PEACE_COMMAND,
    TIMEOUT_SECONDS,
    build_environment,
    wait_until,
)

# The arrow key comes first, so that the digit is never treated as a held key.
PLAY_LOWEST_CARD_KEYS = "\x1b[C1"
SCORE_BAR_REGEX = r"You +(\d+) \D+ (\d+) "
GAME_OVER_REGEX = "wins?!|a rematch"


def has_turn(player):
    return player.screen.display[-2].strip() == "Your turn"


def wait_for_turn(players):
    """Return the player who has the turn, or True if the game is over."""

    def poll_turn():
        for player in players.values():
            player.read_output(0.005)
        is_over = all("Play again?" in player.text for player in players.values())
        return is_over or next((player for player in players.values() if has_turn(player)), None)

    return wait_until(poll_turn, lambda: "\n".join(player.text for player in players.values()))


def play_cards(players, card_count):
    """Play `card_count` cards, or until the game ends."""
    for _ in range(card_count):
        player = wait_for_turn(players)
        if player is True:
            return
        trick_number = player.trick_number
        player.send_keys(PLAY_LOWEST_CARD_KEYS).wait_until(
            lambda: player.trick_number > trick_number or not has_turn(player)  # noqa: B023
        )
        for other_player in players.values():
            other_player.wait_until(lambda: other_player.trick_number == player.trick_number)  # noqa: B023


def load_history(server, key):
    with closing(HistoryStore(server.get_history_path(key))) as store:
        return [(entry, store.load_game(entry.id)) for entry in store.list_entries()]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="filling the disk needs Linux")
def test_shared_duel_survives_disconnect_restart_and_full_disk(
    server_factory, ssh_client, key_path, tmp_path
):
    server = server_factory("--away-minutes", "5", has_fake_clock=True)
    keys = {"ana": key_path, "ben": create_key_file(tmp_path / "ben")}

    def connect_player(name, *arguments):
        return ssh_client(server, *arguments, key=keys[name], flags=("-tl", name))

    table_command = ("duel", "--table", "kitchen")
    ana = connect_player("ana", *table_command)
    ana.wait_for_text(f"-p {server.port} 127.0.0.1 duel --table kitchen")
    players = {
        "ana": ana,
        "ben": connect_player("ben", *table_command).wait_for_text("Your turn", "ana"),
    }
    play_cards(players, 4)
    assert b"\a" in ana.output

    if wait_for_turn(players) is ana:
        play_cards(players, 1)
    os.kill(players["ben"].pid, signal.SIGKILL)
    ana.wait_for_text("ben is away, with 5:00 left")
    players["ben"] = connect_player("ben").wait_for_text("Your turn")
    play_cards(players, 4)

    trick_number = ana.trick_number
    assert server.stop() == 0
    server = server_factory()
    players = {
        name: connect_player(name).wait_for_text(f"Trick {trick_number} · table kitchen")
        for name in keys
    }
    play_cards(players, 2)

    current_player = wait_for_turn(players)
    trick_number = current_player.trick_number
    with server.simulate_full_disk():
        current_player.send_keys(PLAY_LOWEST_CARD_KEYS)
        current_player.wait_for_text("the last move was not played", "The server cannot save")
        os.kill(players["ana"].pid, signal.SIGKILL)
        server.wait_for_log(" left ")
        players["ana"] = connect_player("ana").wait_for_text(
            "table kitchen", "The server cannot save"
        )
    server.wait_for_log("saving has resumed")
    assert "saving has stopped" in server.log
    assert wait_for_turn(players).trick_number == trick_number
    play_cards(players, 52)

    displayed_results = {}
    for name, player in players.items():
        player.send_keys(ESC).wait_for_text("t Tables")
        player.wait_until(lambda: "Play again?" not in player.text)  # noqa: B023
        verdict = re.search(r"You win!|\w+ wins!|It's a tie!", player.text)[0]
        score = re.search(SCORE_BAR_REGEX, player.text)
        result = {"You win!": "won", "It's a tie!": "tied"}.get(verdict, "lost")
        displayed_results[name] = result, (int(score[1]), int(score[2]))
        player.send_keys("h").wait_for_text(result, "vs ").send_keys("q").wait_for_exit()
    ((ana_entry, ana_game),) = load_history(server, keys["ana"])
    ((ben_entry, ben_game),) = load_history(server, keys["ben"])
    assert {
        "ana": (ana_entry.result, ana_entry.score),
        "ben": (ben_entry.result, ben_entry.score),
    } == displayed_results
    assert ana_game.record == ben_game.record
    game = ana_game.record.replay()
    assert (game.end.reason, game.score) == ("most-cards", ana_entry.score)
    assert (ana_entry.opponent, ben_entry.opponent, ben_entry.score) == (
        "ben",
        "ana",
        ana_entry.score[::-1],
    )


def test_guest_rejoins_by_seat_code_and_forfeits_after_away_timeout(server, ssh_client, key_path):
    table_command = ("duel", "--table", "kitchen")
    ana = ssh_client(server, *table_command, key=key_path).wait_for_text("Waiting for a friend")
    gus = ssh_client(server, *table_command, flags=("-tl", "gus")).wait_for_text("come back with")
    code = re.search(r"Way back: duel --seat (\w+)", gus.text)[1]
    assert not re.search(f"{code}\\s+Nothing is kept", gus.text)
    gus.send_keys("1").wait_for_text("Waiting for")
    os.kill(gus.pid, signal.SIGSTOP)
    rejected_client = ssh_client(server, *table_command, "--seat", "22222222")
    assert rejected_client.wait_for_text("no seat is kept").wait_for_exit() == 1
    rejoined_client = ssh_client(server, *table_command, "--seat", code.upper(), size=(240, 24))
    rejoined_client.wait_for_text("Waiting for")
    assert rejoined_client.send_keys("q").wait_for_exit() == 0
    assert "Your clock has 10:00 left" in rejoined_client.text
    assert f"duel --table kitchen --seat {code}" in rejoined_client.text
    ana.wait_for_text("gus is away, and it is your turn").send_keys("1").wait_for_text("Trick 1")
    ana.wait_until(lambda: "Your turn: lead" in ana.text or "gus to lead" in ana.text)
    if "Your turn: lead" in ana.text:
        ana.send_keys(PLAY_LOWEST_CARD_KEYS)
    ana.wait_for_text("gus is away, with 10:00 left")
    server.clock.advance(10 * 60)
    ana.wait_for_text("Press k to claim the win")
    ana.send_keys("k").wait_for_text("gus ran out of time")
    ana.send_keys("h").wait_for_text("History", "forfeit")


def test_serve_with_unwritable_temp_directory_reports_error(tmp_path):
    result = subprocess.run(
        [*PEACE_COMMAND, "serve", "--port", "0"],
        env=build_environment(tmp_path, PYTHONDONTWRITEBYTECODE="1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert (result.returncode, "free some space, or set TMPDIR" in result.stderr) == (1, True)


@pytest.mark.parametrize("minutes", ["0", "-1", "nan", "1e3", "1441", "ten"])
def test_serve_rejects_invalid_away_minutes(run_cli, minutes):
    status, _, error = run_cli("serve", f"--away-minutes={minutes}")
    assert (status, "not a number like 10 or 0.5" in error) == (2, True)


def test_idle_timeout_exempts_visitor_waiting_at_table(server, ssh_client):
    waiting_client = ssh_client(server, "war", "--table", "one")
    waiting_client.wait_for_text("Waiting for a friend")
    solo_client = ssh_client(server).wait_for_text("Quit")
    server.clock.advance(31 * 60)
    solo_client.wait_for_text("no key was pressed")
    ssh_client(server, "war", "--table", "one").wait_for_text("Quit").send_keys(" ")
    waiting_client.wait_for_text("is ready")


class PlayerScreen:
    """An emulated screen that follows a game's output until the connection closes."""

    def __init__(self, game):
        self.game = game
        self._screen = pyte.Screen(80, 24)
        self._game_count = 0
        self.read_task = asyncio.create_task(self._read_output())
        game.stdin.write(b"\x0c")

    async def _read_output(self):
        stream = pyte.ByteStream(self._screen)
        with suppress(asyncssh.Error, OSError):
            while data := await self.game.stdout.read(65536):
                stream.feed(data)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    @property
    def win_counts(self):
        score = re.search(r"Games: You (\d+), \w+ (\d+)", self.text)
        return (int(score[1]), int(score[2])) if score else (0, 0)

    @property
    def progress(self):
        """The number of earlier games at the table, and the current trick number."""
        is_over = re.search(GAME_OVER_REGEX, self.text)
        # The game-over dialog hides the game count, so keep the highest value seen.
        self._game_count = max(self._game_count, sum(self.win_counts) - bool(is_over))
        return self._game_count, int(re.search(r"Trick (\d+)", self.text)[1])

    async def wait_for_table(self):
        while not re.search(f"Both press|{GAME_OVER_REGEX}|Play again", self.text):
            await asyncio.sleep(0.02)
        if "Play again" in self.text:
            self.game.stdin.write(ESC.encode())
        while "t Tables" not in self.text or not re.search(
            f"Both press|{GAME_OVER_REGEX}", self.text
        ):
            await asyncio.sleep(0.02)


async def join_table(stack, server, keys):
    screens = []
    for name, key in keys.items():
        connection = await stack.enter_async_context(connect_client(server, [key], username=name))
        screens.append(PlayerScreen(await open_game(connection, "war --table kitchen")))
    async with asyncio.timeout(TIMEOUT_SECONDS):
        for screen in screens:
            await screen.wait_for_table()
    return screens


async def test_sigkill_loses_no_displayed_move_and_duplicates_no_result(server_factory):
    rng = random.Random(0)
    keys = {"ana": generate_key(), "ben": generate_key()}
    displayed_progress = (0, 0)
    kill_count = int(os.environ.get("PEACE_KILLS", "2"))
    for remaining_kill_count in range(kill_count, -1, -1):
        server = server_factory()
        async with AsyncExitStack() as stack:
            screens = await join_table(stack, server, keys)
            assert min(screen.progress for screen in screens) >= displayed_progress
            if not remaining_kill_count:
                final_results = [screen.win_counts for screen in screens]
                break
            pids = server.game_pids | server.helper_pids
            for _ in range(rng.randint(1, 20)):
                keystroke = rng.choice([b" ", b" ", b"f", b"f", b"y"])
                for screen in screens:
                    screen.game.stdin.write(keystroke)
                await asyncio.sleep(rng.uniform(0, 0.15))
            server.process.kill()
            await asyncio.gather(*(screen.read_task for screen in screens))
            displayed_progress = max(screen.progress for screen in screens)
        wait_until(lambda: not get_live_pids(pids))  # noqa: B023

    assert displayed_progress > (0, 0)
    server.stop()
    results = []
    for path in server.home.glob("visitors/*.db"):
        with closing(HistoryStore(path)) as store:
            win_count, loss_count = (
                sum(getattr(totals, field_name) for totals in store.get_totals().values())
                for field_name in ("wins", "losses")
            )
            assert store.count_entries() == win_count + loss_count
            results.append((win_count, loss_count))
    assert sorted(results) == sorted(final_results)
