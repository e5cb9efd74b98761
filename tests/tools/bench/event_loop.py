"""How long a save, a hint and a review block the event loop."""

import asyncio
import time
from contextlib import closing
from itertools import pairwise

from peace_tui.engine import Deal, Game, Rules, Side
from peace_tui.engine.dealers.advice import compute_hint
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from peace_tui.play.user_session import UserSession
from tests.support.games import make_stored_duel
from tests.tools.bench.measure import get_percentile, report_metric, temporary_directory

SEEDS = range(1, 41)


def measure_seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


async def measure_max_stall(function, *arguments):
    future = asyncio.ensure_future(asyncio.to_thread(function, *arguments))
    ticks = [time.perf_counter()]
    while not future.done():
        await asyncio.sleep(0.001)
        ticks.append(time.perf_counter())
    return max(after - before for before, after in pairwise(ticks))


def iter_player_views(seed):
    """Yield the player's views. Even seeds use `down=0`, whose exact endgames take longest."""
    game = Game(Deal.shuffled(Rules(mode="duel", down=3 if seed % 2 else 0), seed))
    while game.turn:
        if game.turn == "player":
            yield game.view(game.turn)
        game.move(game.suggest("steady"))


def iter_save_durations():
    with temporary_directory() as home, closing(UserSession.start(home / "history.db")) as session:
        for seed in SEEDS:
            controller = session.open_game(Record(Deal.shuffled(Rules(), seed)))
            while not controller.view.end:
                yield measure_seconds(controller.submit_move, controller.view.tricks + 1)


def run_benchmark():
    save_durations = list(iter_save_durations())
    report_metric(
        "Milliseconds for a move and its save, median", 1000 * get_percentile(save_durations, 50)
    )
    report_metric(
        "The same, 99th percentile", 1000 * get_percentile(save_durations, 99), maximum=20
    )
    hint_durations = [
        measure_seconds(compute_hint, view) for seed in SEEDS for view in iter_player_views(seed)
    ]
    report_metric("Milliseconds for a hint, worst", 1000 * max(hint_durations), maximum=20)
    records = [make_stored_duel(seed, "wary").record for seed in SEEDS]
    # Each half is analyzed once, because the solver caches its results.
    review_durations = [
        measure_seconds(analyze_game, record, Side.PLAYER) for record in records[::2]
    ]
    stall_durations = [
        asyncio.run(measure_max_stall(analyze_game, record, Side.PLAYER))
        for record in records[1::2]
    ]
    report_metric("Milliseconds for a review, worst", 1000 * max(review_durations))
    report_metric(
        "The loop's stall while it is in a thread, worst", 1000 * max(stall_durations), maximum=20
    )
