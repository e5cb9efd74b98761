"""Time and peak memory of each command, dialog and library entry point, at three input sizes.

The sizes are small, typical and ten times typical. Seeds differ on every run, so no result is
tuned to its input. Cost must grow at most linearly from the typical size to the large one.
"""

import random
import subprocess
import sys
import time
import tracemalloc
import zipfile
from contextlib import ExitStack

from peace_tui.engine import Card, Deal, Deck, Game, Rules
from peace_tui.engine.record import Record
from peace_tui.files import gamefile
from tests.support.games import LONG_WAR_DEAL, format_transcript, save_deal
from tests.support.serving import ServerProcess, build_ssh_command
from tests.support.terminal import PEACE_COMMAND, build_environment
from tests.tools.bench.measure import (
    MISSED_TARGETS,
    Pty,
    read_peak_memory_mb,
    temporary_directory,
)
from tests.tools.bench.scale import fill_history

SIZE_FACTOR = 10
# The allowance above SIZE_FACTOR is for timing noise.
MAX_GROWTH = 1.5 * SIZE_FACTOR
TYPICAL_TRICK_COUNT = 200
TYPICAL_HISTORY_SIZE = 1000
TYPICAL_CLASS_SIZE = 100
# A child's peak RSS starts at its parent's size, so a small intermediate process measures it.
LAUNCHER_SCRIPT = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(pid, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""
# Each value is the key that opens the dialog, and text in its first frame.
DIALOGS = {
    "Games": (b"g", b"Puzzle"),
    "help": (b"?", b"Scroll"),
    "history": (b"h", b"Result"),
    "Options": (b"o", b"Seed"),
    "palette": (b"\x10", b"action"),
    "simulation": (b"s", b"Simulate"),
    "copy": (b"c", b"--seed"),
}


def report_scaling(name, measure, typical_size):
    """Print a row for `measure(directory, size)`, which returns seconds and megabytes."""
    results = []
    for size in (1, typical_size, SIZE_FACTOR * typical_size):
        with temporary_directory() as directory:
            results.append(measure(directory, size))
    _, typical, large = results
    is_linear = all(cost <= MAX_GROWTH * base for cost, base in zip(large, typical, strict=True))
    if not is_linear:
        MISSED_TARGETS.append(name)
    cells = "".join(f"{1000 * seconds:10,.1f} ms{memory:8.2f} MB" for seconds, memory in results)
    print(f"  {name:36}{typical_size:8,}{cells}{'' if is_linear else '  MISSED'}", flush=True)


def generate_seed():
    return random.randrange(10**9)


def find_war_deal(trick_count):
    """Return a random deal of War that lasts `trick_count` tricks, or up to a quarter more."""
    if trick_count == 1:
        return Deal(Rules(mode="war"), ([Card.parse("AS")], [Card.parse("2C")]))
    while True:
        deal = Deal.shuffled(Rules(mode="war", down=0), generate_seed())
        if trick_count <= Game(deal).finish().tricks <= 1.25 * trick_count:
            return deal


def write_game_file(directory, trick_count):
    path = directory / "game.txt"
    path.write_text(gamefile.format_record(Record(find_war_deal(trick_count))))
    return path


# Commands


def measure_command(directory, *arguments):
    command = [sys.executable, "-S", "-c", LAUNCHER_SCRIPT, *PEACE_COMMAND, *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.check_output(command, env=build_environment(directory))
    return time.perf_counter() - start, int(output) / 1024


def measure_text(directory, trick_count):
    return measure_command(directory, "text", "--deal", write_game_file(directory, trick_count))


def measure_json(directory, trick_count):
    path = write_game_file(directory, trick_count)
    return measure_command(directory, "text", "--json", "--deal", path)


def measure_history(directory, game_count):
    fill_history(directory, game_count)
    return measure_command(directory, "history")


def measure_history_json(directory, game_count):
    fill_history(directory, game_count)
    return measure_command(directory, "history", "--json")


def measure_export(directory, game_count):
    fill_history(directory, game_count)
    return measure_command(directory, "export", 1)


def measure_check_file(directory, trick_count):
    path = directory / "output.txt"
    path.write_text(format_transcript(find_war_deal(trick_count)))
    return measure_command(directory, "check", "--down", 0, path)


def measure_check_class(directory, student_count):
    path = directory / "class.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for index in range(student_count):
            transcript = format_transcript(Deal.shuffled(Rules(mode="war"), generate_seed()))
            archive.writestr(f"student{index}/output.txt", f"Lab 4\n{transcript}")
    return measure_command(directory, "check", "--by-student", "--format", "homework", path)


def measure_simulate(directory, game_count):
    return measure_command(directory, "simulate", "-n", game_count, "--seed", generate_seed())


def measure_tournament(directory, deal_count):
    return measure_command(directory, "tournament", "steady", "sharp", "-n", deal_count)


def measure_serve(directory, visitor_count):
    """Return the seconds until all visitors have a first frame, and the front end's memory."""
    with ServerProcess(directory / "server") as server, ExitStack() as stack:
        command = build_ssh_command(server.port, "war")
        ptys = [stack.enter_context(Pty(command, directory)) for _ in range(visitor_count)]
        return sum(pty.start_seconds for pty in ptys), read_peak_memory_mb(server.pid)


# Screens


def measure_screen(directory, arguments, keys=b"", marker=b"Quit"):
    """Time the response to `keys`, or the start-up if there are none."""
    if not keys:
        with Pty([*PEACE_COMMAND, *arguments], directory, marker) as pty:
            return pty.start_seconds, read_peak_memory_mb(pty.pid)
    with Pty([*PEACE_COMMAND, *arguments], directory) as pty:
        pty.drain(0.2)
        return pty.measure_response(keys, marker), read_peak_memory_mb(pty.pid)


def measure_with_history(arguments, *step):
    def measure(directory, game_count):
        fill_history(directory, game_count)
        return measure_screen(directory, arguments, *step)

    return measure


def measure_replay_command(directory, trick_count):
    path = write_game_file(directory, trick_count)
    return measure_screen(directory, ["replay", path], marker=b"Step")


def measure_replay_dialog(directory, trick_count):
    save_deal(directory, LONG_WAR_DEAL, trick_count)
    return measure_screen(directory, [], b"r", b"Step")


def measure_game_over_dialog(directory, trick_count):
    path = write_game_file(directory, trick_count)
    return measure_screen(directory, ["--deal", path], b"f", b"again?")


# The library


def play_war(seed):
    Game(Deal.shuffled(Rules(mode="war"), seed)).finish()


def play_peace(seed):
    Game(Deal.shuffled(Rules(), seed)).finish()


def play_war_with_subscriber(seed):
    game = Game(Deal.shuffled(Rules(mode="war"), seed))
    game.subscribe([].append)
    game.finish()


def play_war_by_trick(seed):
    game = Game(Deal.shuffled(Rules(mode="war"), seed))
    while not game.end:
        game.play()


def play_duel(seed):
    game = Game(Deal.shuffled(Rules(mode="duel"), seed))
    while game.turn:
        game.move(game.view(game.turn).legal[0])


def suggest_master_card(seed):
    Game(Deal.shuffled(Rules(mode="duel"), seed)).suggest("master")


def riffle_and_deal(seed):
    deck = Deck.fresh()
    deck.riffle(7, seed=seed)
    deck.deal()


def shuffle_and_parse(seed):
    deck = Deck.fresh()
    deck.shuffle(seed=seed)
    Deck.parse(" ".join(map(str, deck)))


def measure_calls(function):
    def measure(directory, call_count):
        seeds = [generate_seed() for _ in range(call_count)]
        start = time.perf_counter()
        for seed in seeds:
            function(seed)
        seconds = time.perf_counter() - start
        # Tracing slows the calls down, so memory is measured in a second pass.
        tracemalloc.start()
        for seed in seeds:
            function(seed)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return seconds, peak_bytes / 2**20

    return measure


LIBRARY_CALLS = {
    "Game.finish, War (games)": play_war,
    "Game.finish, Peace (games)": play_peace,
    "Game.subscribe, War (games)": play_war_with_subscriber,
    "Game.play, War (games)": play_war_by_trick,
    "Game.view and move, Duel (games)": play_duel,
    "Game.suggest, master (calls)": suggest_master_card,
    "Deck.riffle and deal (calls)": riffle_and_deal,
    "Deck.shuffle and parse (calls)": shuffle_and_parse,
}


def run_benchmark():
    size_headings = "".join(f"{heading:>24}" for heading in ("Size 1", "Typical", "10x typical"))
    print(f"  {'Interface (unit of size)':36}{'Typical':>8}{size_headings}")
    report_scaling("text (tricks)", measure_text, TYPICAL_TRICK_COUNT)
    report_scaling("text --json (tricks)", measure_json, TYPICAL_TRICK_COUNT)
    report_scaling("replay (tricks)", measure_replay_command, TYPICAL_TRICK_COUNT)
    report_scaling("check (tricks)", measure_check_file, TYPICAL_TRICK_COUNT)
    report_scaling("check --by-student (students)", measure_check_class, TYPICAL_CLASS_SIZE)
    report_scaling("history (stored games)", measure_history, TYPICAL_HISTORY_SIZE)
    report_scaling("history --json (stored games)", measure_history_json, TYPICAL_HISTORY_SIZE)
    report_scaling("export (stored games)", measure_export, TYPICAL_HISTORY_SIZE)
    report_scaling("simulate (games)", measure_simulate, 1_000_000)
    report_scaling("tournament (deals)", measure_tournament, 100)
    report_scaling("serve (visitors)", measure_serve, 5)
    for game in ("peace", "duel", "daily", "puzzle"):
        report_scaling(f"{game} (stored games)", measure_with_history([game]), TYPICAL_HISTORY_SIZE)
    for name, step in DIALOGS.items():
        measure = measure_with_history(["peace"], *step)
        report_scaling(f"{name} dialog (stored games)", measure, TYPICAL_HISTORY_SIZE)
    report_scaling("replay dialog (tricks)", measure_replay_dialog, TYPICAL_TRICK_COUNT)
    report_scaling("game-over dialog (tricks)", measure_game_over_dialog, TYPICAL_TRICK_COUNT)
    for name, function in LIBRARY_CALLS.items():
        report_scaling(name, measure_calls(function), 100)
