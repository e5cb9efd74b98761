"""Entry point of `make screenshots`: play seeded games on a pty and render their screens."""

import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pexpect
import pyte
from PIL import Image

from peace_tui.engine import Deal, Game, Level, Rules, Side
from peace_tui.engine.daily import find_daily_deal
from peace_tui.engine.record import Record
from peace_tui.store.models import StoredGame, TargetScore
from tests.support.games import make_stored_duel, save_game
from tests.support.picture import render_screen_image
from tests.support.serving import ServerProcess, build_ssh_command, create_key_file
from tests.support.terminal import PEACE_COMMAND, Terminal, build_environment

OUTPUT_DIRECTORY = Path(__file__).resolve().parents[2] / "screenshots"
WAR_OPTIONS = "--mode war --seed 7"
# Each value is (options, keys, text that appears when the screen is ready).
STILL_SCENARIOS = {
    "peace": ("--seed 754", " " * 17, "Trick 17 "),
    "replay": (WAR_OPTIONS, " " * 99 + "r25", "Trick 25 of"),
    "ending": (WAR_OPTIONS, "f", "Play again?"),
}
# GIF_TRICK_SECONDS has the display time of GIF_START_TRICK and of each later trick.
GIF_OPTIONS = "--mode war --seed 6050"
GIF_START_TRICK = 34
GIF_TRICK_SECONDS = (0.8, 1.2, 1.8, 3.5)
# Browsers stretch a much shorter GIF frame to 0.1 seconds.
MIN_FRAME_SECONDS = 0.03


@contextmanager
def start_game(options, history=(), **env_overrides):
    with TemporaryDirectory() as home:
        for stored_game in history:
            save_game(Path(home) / "history.db", stored_game)
        env = build_environment(home, COLORTERM="truecolor", **env_overrides)
        with Terminal([*PEACE_COMMAND, *options.split()], env) as terminal:
            yield terminal.wait_for_text("Quit")


def capture_idle_screen(terminal):
    terminal.wait_until(lambda: not terminal.read_output(idle_timeout_seconds=0.6))
    return render_screen_image(terminal.screen)


def quantize_image(image):
    return image.quantize(colors=128, method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)


def save_image(name, image):
    quantize_image(image).save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)


def capture_still(name):
    options, keys, ready_text = STILL_SCENARIOS[name]
    with start_game(options) as terminal:
        save_image(name, capture_idle_screen(terminal.send_keys(keys).wait_for_text(ready_text)))


def capture_duel(name):
    """Capture a Duel during a war, as a visitor sees it over SSH in 256 colors."""
    game = Game(Deal.shuffled(Rules(mode="duel"), 392))
    for _ in range(29):
        game.move(game.suggest(Level.STEADY))
    with TemporaryDirectory() as directory, ServerProcess(Path(directory, "server")) as server:
        key = create_key_file(Path(directory, "ana"))
        stored_game = StoredGame(Record.from_game(game)).with_progress(game)
        save_game(server.get_history_path(key), stored_game)
        command = build_ssh_command(server.port, "duel", key=key)
        with Terminal(command, build_environment(directory)) as terminal:
            terminal.wait_for_text("Your turn").send_keys("\x1b[C")  # The right arrow key.
            save_image(name, capture_idle_screen(terminal.wait_for_text("war")))


def make_daily_attempt(days_ago, level, cards_left=0):
    """Return a first attempt at a daily deal, played by `level` until `cards_left` remain."""
    day = date.today() - timedelta(days_ago)
    daily_deal = find_daily_deal(day)
    game = Game(daily_deal.deal)
    while game.turn and (game.turn is Side.DEALER or len(game.view(game.turn).hand) > cards_left):
        game.move(game.suggest(level if game.turn is Side.PLAYER else None))
    return StoredGame(
        Record.from_game(game), target=TargetScore(daily_deal.par, day)
    ).with_progress(game)


def make_past_attempts():
    return [
        make_daily_attempt(*arguments)
        for arguments in ((5, "bold"), (3, "master"), (2, "wary"), (1, "sharp"))
    ]


def capture_daily(name):
    """Capture the game-over dialog of today's deal, so the image differs from day to day."""
    with start_game(
        "daily", [*make_past_attempts(), make_daily_attempt(0, "sharp", cards_left=1)]
    ) as terminal:
        capture_idle_screen(terminal.wait_for_text("Your turn"))
        save_image(
            name, capture_idle_screen(terminal.send_keys("1").wait_for_text("You gave away"))
        )


def capture_games_menu(name):
    levels = ["easy"] * 3 + ["bold"] * 4 + ["wary"]
    history = [
        *(make_stored_duel(seed, level) for seed, level in enumerate(levels)),
        *make_past_attempts(),
    ]
    with start_game("--seed 754", history) as terminal:
        save_image(name, capture_idle_screen(terminal.send_keys("   g").wait_for_text("par +")))


def capture_shared_table(name):
    """Capture both seats of a shared Duel. It accepts no seed, so the cards differ each run."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        server = stack.enter_context(ServerProcess(directory / "server"))
        players = []
        for user_name in ("ana", "ben"):
            flags = ("-t", "-l", user_name)
            key = create_key_file(directory / user_name)
            command = build_ssh_command(
                server.port, "duel", "--table", "kitchen", key=key, flags=flags
            )
            terminal = Terminal(command, build_environment(directory, COLORTERM="truecolor"))
            players.append(stack.enter_context(terminal).wait_for_text("kitchen"))
        # Vary the key, because a repeated key is treated as auto-repeat.
        for key in "13524135241":
            for player in players:
                capture_idle_screen(player)
            next(player for player in players if "Your turn" in player.text).send_keys(key)
        save_image(name, join_horizontally(list(map(capture_idle_screen, players)), gap=20))


def record_gif(name):
    with start_game(GIF_OPTIONS, TEXTUAL_ANIMATIONS=None) as terminal:
        terminal.send_keys(" " * GIF_START_TRICK).wait_for_text(f"Trick {GIF_START_TRICK}")
        frames = [capture_idle_screen(terminal)]
        # Record timestamps now and render later, because rendering would slow the game down.
        frame_times, frame_outputs = [time.monotonic()], []
        for index, seconds in enumerate(GIF_TRICK_SECONDS):
            terminal.send_keys(" " if index else "")
            deadline = time.monotonic() + seconds
            while (remaining_seconds := deadline - time.monotonic()) > 0:
                try:
                    data = terminal.child.read_nonblocking(65536, remaining_seconds)
                except pexpect.TIMEOUT:
                    break
                if not frame_outputs or time.monotonic() > frame_times[-1] + MIN_FRAME_SECONDS:
                    frame_times.append(time.monotonic())
                    frame_outputs.append(b"")
                frame_outputs[-1] += data
        frame_times.append(time.monotonic())
    stream = pyte.ByteStream(terminal.screen)
    for data in frame_outputs:
        stream.feed(data)
        frames.append(render_screen_image(terminal.screen))
    # With one shared palette, each frame stores only the pixels that changed.
    palette = quantize_image(join_horizontally(frames))
    first_frame, *later_frames = (
        frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    )
    durations_ms = [round(1000 * (end - start)) for start, end in pairwise(frame_times)]
    first_frame.save(
        OUTPUT_DIRECTORY / f"{name}.gif",
        save_all=True,
        append_images=later_frames,
        duration=durations_ms,
        loop=0,
    )


def join_horizontally(images, gap=0):
    width, height = images[0].size
    joined = Image.new("RGB", ((width + gap) * len(images) - gap, height))
    for index, image in enumerate(images):
        joined.paste(image, (index * (width + gap), 0))
    return joined


CAPTURE_FUNCTIONS = {
    "war": record_gif,
    "duel": capture_duel,
    "friends": capture_shared_table,
    "daily": capture_daily,
    "games": capture_games_menu,
    **dict.fromkeys(STILL_SCENARIOS, capture_still),
}

if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for name in sys.argv[1:] or CAPTURE_FUNCTIONS:
        CAPTURE_FUNCTIONS[name](name)
        print(name)
