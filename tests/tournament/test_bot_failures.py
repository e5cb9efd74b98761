"""Bots that crash, time out, flood their pipes or leave processes behind."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, nullcontext

import pytest

from peace_tui.cli import tournament as tournament_command
from peace_tui.engine import Level, Pair
from peace_tui.formatting import command_line
from peace_tui.tournament import processes, schedule
from peace_tui.tournament.referee import Entrant, Referee
from tests.support.processes import get_descendant_pids, get_live_pids
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, wait_until

HANG_CODE = "time.sleep(600)"
BUSY_LOOP_CODE = "end = time.process_time() + {}\nwhile time.process_time() < end: pass"


@pytest.fixture
def play_bot_game(make_bot, monkeypatch):
    """A function that plays one game against `steady` and returns the forfeit, or None.

    The game runs in the test process, so `reap_orphans` is disabled to spare its other children.
    """
    monkeypatch.setattr(processes, "reap_orphans", nullcontext)

    def play_game(move_timeout_seconds=5, startup_grace_seconds=10, argv=None, **behaviors):
        argv = argv or command_line.split_command(make_bot(**behaviors).partition("=")[2])
        entrants = Pair(Entrant("bot", tuple(argv)), Entrant("steady", Level.STEADY))
        referee = Referee(
            move_timeout_seconds, startup_grace_seconds, os.environ, should_record_games=False
        )
        (result,) = referee.play_game(entrants, seed=7)
        assert not result.forfeit or result.winner == "dealer"
        return result.forfeit

    return play_game


@pytest.mark.parametrize(
    ("code", "expected_kind", "expected_reason"),
    [
        ("sys.exit(3)", "crash", "exited with status 3"),
        ("os.kill(os.getpid(), 9)", "crash", "signal 9"),
        ("os.killpg(0, 15)", "crash", "signal 15"),
        (f"os.close(1); {HANG_CODE}", "crash", "closed its output"),
        (f"os.fork() and os._exit(4); {HANG_CODE}", "crash", "exited with status 4"),
        ("print('2S')", "illegal", "wrote '2S', which is not a card from its hand"),
        ("print(event['hand'][0][:-1])", "illegal", "not a card"),
        ("print()", "illegal", "wrote ''"),
        ("os.write(1, b'\\xff\\x00\\n')", "illegal", "not a card"),
        ("while True: print('thinking')", "illegal", "'thinking'"),
        ("while True: os.write(1, bytes(9999))", "flood", "4,096 bytes"),
        ("while True: os.write(2, bytes(99999))", "flood", "32 MB"),
    ],
)
def test_bot_violating_protocol_forfeits_with_reason(
    play_bot_game, code, expected_kind, expected_reason
):
    forfeit = play_bot_game(trick3=code)
    assert (forfeit.kind, forfeit.trick_number) == (expected_kind, 3)
    assert expected_reason in forfeit.reason
    assert len(forfeit.error_output) <= 2000


@pytest.mark.parametrize(
    "code",
    [HANG_CODE, "while True: pass", "while True: time.sleep(0.002)", "os.kill(os.getpid(), 19)"],
)
def test_bot_times_out_whether_idle_or_busy(play_bot_game, code):
    forfeit = play_bot_game(0.1, trick1="print('ready', file=sys.stderr)", trick2=code)
    assert forfeit[1:] == ("late", "gave no card in 0.1 s", 2, "ready")


def test_forfeit_includes_stderr_tail(play_bot_game):
    forfeit = play_bot_game(trick2="print('chat\\n' * 99999, file=sys.stderr); 1 / 0")
    assert forfeit.error_output.endswith("ZeroDivisionError: division by zero")


def test_bot_that_hangs_at_startup_or_cannot_start_forfeits(play_bot_game):
    forfeit = play_bot_game(move_timeout_seconds=0.1, startup_grace_seconds=0.1, start=HANG_CODE)
    assert forfeit.reason == "gave no card in 0.1 s, with 0.1 more to start"
    assert "could not be started" in play_bot_game(argv=["/deleted/meanwhile"]).reason


@pytest.mark.parametrize(
    "behaviors",
    [
        {"start": "time.sleep(0.5)", "move_timeout_seconds": 0.1},
        {"trick2": "os.write(2, bytes(10**6))"},
        {"start": "sys.stdout.reconfigure(newline='\\r\\n', encoding='utf-8-sig')"},
        {"end": HANG_CODE},
        {"end": "while True: print('bye')"},
        {"end": "sys.exit(1)"},
    ],
)
def test_bot_with_harmless_behavior_does_not_forfeit(play_bot_game, behaviors):
    assert play_bot_game(**behaviors) is None


@pytest.mark.skipif(sys.platform != "linux", reason="requires os.sched_setaffinity")
def test_bot_waiting_for_cpu_does_not_time_out(play_bot_game):
    pin_code = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    with ExitStack() as stack:
        for _ in range(4):
            busy_process = stack.enter_context(
                subprocess.Popen([sys.executable, "-Sc", f"{pin_code}\nwhile 1: 0"])
            )
            stack.callback(busy_process.kill)
        assert play_bot_game(0.15, trick9=f"{pin_code}\n{BUSY_LOOP_CODE.format(0.1)}") is None


def test_hanging_bot_is_withdrawn_at_same_game_for_any_job_count(
    run_tournament, make_bot, monkeypatch
):
    monkeypatch.setattr(tournament_command, "STARTUP_GRACE_SECONDS", 0)
    entrants = [make_bot(start=HANG_CODE), "steady", "easy", "-n", 10, "--move-seconds", 0.05]
    results = run_tournament(*entrants, "--jobs", 1)
    assert results == run_tournament(*entrants, "--jobs", 3)
    assert [forfeit["kind"] for forfeit in results["forfeits"]] == ["late"] * 4 + ["withdrawn"] * 36
    assert results["standings"][-1]["forfeits"] == results["standings"][-1]["losses"] == 40


def test_bot_hanging_in_one_seat_is_withdrawn_at_timeout_threshold(
    run_tournament, make_bot, monkeypatch
):
    monkeypatch.setattr(schedule, "_WITHDRAWAL_TIMEOUT_COUNT", 5)
    entrant = make_bot(trick2=f"events[1]['led'] or {HANG_CODE}")
    results = run_tournament(entrant, "steady", "-n", 6, "--move-seconds", 0.1)
    assert [forfeit["kind"] for forfeit in results["forfeits"]] == ["late"] * 5 + ["withdrawn"] * 2
    assert {forfeit["seat"] for forfeit in results["forfeits"][:5]} == {"dealer"}


def read_pids(pid_directory):
    return {int(path.name) for path in pid_directory.iterdir()}


def test_bot_descendants_are_killed_when_game_ends(run_tournament, make_bot, tmp_path):
    pid_directory = tmp_path / "pids"
    pid_directory.mkdir()
    results = run_tournament(make_bot(pid_directory=pid_directory), "steady")
    assert results["forfeits"] == []
    assert len(read_pids(pid_directory)) >= 4
    assert not get_live_pids(read_pids(pid_directory))


@pytest.mark.parametrize(
    ("signal_number", "expected_status"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)],
)
def test_tournament_terminated_by_signal_leaves_no_processes(
    make_bot, tmp_path, signal_number, expected_status
):
    pid_directory = tmp_path / "pids"
    pid_directory.mkdir()
    ignore_signals_code = (
        "import signal; list(map(signal.signal, (1, 2, 15), [signal.SIG_IGN] * 3))"
    )
    entrants = [
        make_bot(pid_directory=pid_directory, start=f"{ignore_signals_code}; {HANG_CODE}"),
        "steady",
    ]
    argv = [
        *PEACE_COMMAND,
        "tournament",
        *entrants,
        "--move-seconds",
        "600",
        "--jobs",
        "1",
        "--json",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, process_group=0, **pipes) as process:
        try:
            wait_until(
                lambda: (
                    len(read_pids(pid_directory)) >= 4
                    and len(get_live_pids(read_pids(pid_directory))) >= 4
                )
            )
            all_pids = get_descendant_pids(process.pid) | read_pids(pid_directory)
            os.killpg(process.pid, signal_number)
            stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()
    assert (process.returncode, stderr) == (expected_status, b"")
    assert signal_number == signal.SIGKILL or json.loads(stdout)["partial"]
    wait_until(lambda: not get_live_pids(all_pids))


def test_bot_is_killed_when_its_worker_dies(run_cli, make_bot, tmp_path):
    code = f"os.mkdir(f'{tmp_path}/pid{{os.getpid()}}'); os.kill(os.getppid(), 9); {HANG_CODE}"
    status, _, stderr = run_cli("tournament", make_bot(trick2=code), "steady", "--jobs", 1)
    assert (status, stderr.count("\n")) == (1, 1)
    wait_until(
        lambda: (
            not get_live_pids(int(path.name.removeprefix("pid")) for path in tmp_path.glob("pid*"))
        )
    )
