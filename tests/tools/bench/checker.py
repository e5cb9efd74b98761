"""CPU time and peak memory of `peace check` on 10 MB files, both plausible and pathological."""

import json
import random
import subprocess
import sys

from peace_tui.engine import Deal, Game, Rules
from peace_tui.formatting import narration
from tests.support import games
from tests.support.checker import PEACE_TRANSCRIPT, remove_lines
from tests.support.terminal import PEACE_COMMAND
from tests.tools.bench.measure import report_metric, temporary_directory

FILE_BYTES = 10 * 2**20
MAX_CPU_SECONDS = 5
MAX_MEMORY_MB = 300
HOMEWORK_CARDS = "sides: Player / Dealer\n{side} played: {card}\n"
COUNTS_FORMAT = "sides: A / B\n{count1} {count2}\n{champion} won"
# A backtracking matcher would never finish these, and they have no words to filter lines by.
GAPS_FORMAT = HOMEWORK_CARDS + ("{card1}" + "{...}7" * 25 + "{card2}{...}x7\n") * 39
FIELDS_FORMAT = HOMEWORK_CARDS + "{card1}{card2}{count1}{count2}{side}{card}{winner}\n" * 39
CARD_LIST_FORMAT = HOMEWORK_CARDS + "{cards}{side}\n" * 39
LAUNCHER_SOURCE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


def repeat_to_size(text):
    return text * (FILE_BYTES // len(text) + 1)


def format_long_war():
    game = Game(games.LONG_WAR_DEAL)
    tricks = [narration.format_event(game, game.play()) for _ in range(FILE_BYTES // 100)]
    return "\n".join(tricks)


def format_rounds(rules):
    return "".join(games.format_transcript(Deal.shuffled(rules, seed)) for seed in range(50))


def format_random_lines(words, words_per_line):
    rng = random.Random(1)
    line_count = FILE_BYTES // (2 * words_per_line)
    return "\n".join(" ".join(rng.choices(words, k=words_per_line)) for _ in range(line_count))


def format_count_rows():
    tricks = games.collect_events(games.LONG_WAR_DEAL, 20_000)
    return "".join("{} {}\n".format(*trick.score) for trick in tricks)


def iter_cases():
    """Yield the name, output and format of each case. A format of None means `homework`."""
    long_war = format_long_war()
    yield "one long war", long_war, None
    yield "one long war, wrong winners", long_war.replace("Player's card", "Dealer's card"), None
    yield "many rounds of Peace", repeat_to_size(format_rounds(Rules())), None
    wars = format_rounds(games.WAR_RULES)
    yield "many wars, wrong counts", repeat_to_size(wars.replace("has 30", "has 29")), None
    yield "many wars, no counts", repeat_to_size(remove_lines(wars, "Player has|Trick")), None
    trick = "Player played: 7S\nDealer played: {}\nPlayer's card wins.\n"
    yield "stuck loop", repeat_to_size(trick.format("2C")), None
    yield "stuck loop on a tie", repeat_to_size(trick.format("7C")), None
    yield "one-trick rounds", repeat_to_size(trick.format("2C") + "Dealer wins!\n"), None
    yield "counts only", repeat_to_size(format_count_rows()), COUNTS_FORMAT
    yield "counts only, one-row rounds", repeat_to_size("7 9\nA won\n"), COUNTS_FORMAT
    numbers = format_random_lines([str(number) for number in range(60)], 4)
    yield "random numbers as counts", numbers, COUNTS_FORMAT
    words = ["the", "a", "king", "of", "as", "7", "10", "wins", "player", "♠", "card", "(tie)"]
    junk_by_name = {
        "numbers": numbers,
        "words": format_random_lines(words, 12),
        "long lines of cards": format_random_lines(["7S", "KH", "10D"], 900),
        "one line": repeat_to_size("Error "),
        "short lines": repeat_to_size("77\n"),
        "replaced characters": repeat_to_size("’🂡^[[m"),
        "counts after the end": repeat_to_size("Player's deck has 1\n"),
    }
    for name, junk in junk_by_name.items():
        yield f"a game, then {name}", PEACE_TRANSCRIPT * 30 + junk, None
    for name in ("words", "long lines of cards"):
        output = PEACE_TRANSCRIPT + junk_by_name[name]
        yield f"{name}, format of gaps", output, GAPS_FORMAT
        yield f"{name}, format of fields", output, FIELDS_FORMAT
        yield f"{name}, format of card lists", output, CARD_LIST_FORMAT


def measure_check(directory, output, format_text):
    """Return the CPU seconds, peak MB and verdict of `output`, checked with a second file."""
    (directory / "big.txt").write_bytes(output[:FILE_BYTES].encode()[:FILE_BYTES])
    (directory / "right.txt").write_text(PEACE_TRANSCRIPT)
    command = [*PEACE_COMMAND, "check", "--json", directory / "big.txt", directory / "right.txt"]
    if format_text:
        (directory / "lab.format").write_text(format_text)
        command += ["--format", directory / "lab.format"]
    # A child's peak memory includes its parent's, so a small process has to start the command.
    launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER_SOURCE, *command]
    process = subprocess.run(launcher, capture_output=True, text=True, check=True)
    cpu_seconds, memory_kb = map(float, process.stderr.splitlines()[-1].split())
    big_report, _ = json.loads(process.stdout)
    return cpu_seconds, memory_kb / 1024, big_report["verdict"]


def run_benchmark():
    peak_memory_mb = 0
    with temporary_directory() as directory:
        for name, output, format_text in iter_cases():
            cpu_seconds, memory_mb, verdict = measure_check(directory, output, format_text)
            peak_memory_mb = max(peak_memory_mb, memory_mb)
            detail = f"{memory_mb:.0f} MB, {verdict}"
            report_metric(f"{name}: CPU seconds", cpu_seconds, MAX_CPU_SECONDS, detail=detail)
    report_metric("Peak memory of any file: MB", peak_memory_mb, MAX_MEMORY_MB)
