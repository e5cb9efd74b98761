"""Batches played by Numba-compiled code and aggregated by NumPy. Requires the `fast` extra.

To add a house rule of Peace or War, pass it as a number in `_play_batch`, and implement it in
play.py (Peace) or in war.py and pots.py. tests/simulation/test_kernel.py must then vary it.
The compiled loops are optimized for speed, and often use arithmetic instead of branches.
"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from inspect import getsource
from itertools import product
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from peace_tui.engine import Card, Reason, Suit
from peace_tui.engine.cards import ACE, PACK
from peace_tui.engine.events import NON_TERMINATION_REASONS
from peace_tui.engine.games import war as engine_war
from peace_tui.simulation.batch import BatchResult, SimulationConfig
from peace_tui.simulation.kernel import dealing, play
from peace_tui.simulation.kernel.pots import PICKUP_RULES
from peace_tui.simulation.kernel.war import SHORT_RULES
from peace_tui.simulation.outcomes import REASONS, WINNERS, GameOutcome
from peace_tui.simulation.summary import ExtremeGame, LoopingGame, SimulationSummary

_IS_FINISHED_BY_REASON = np.array([reason not in NON_TERMINATION_REASONS for reason in REASONS])
_POSSIBLE_ACE_COUNTS = range(5)  # a hand has 0 to 4 aces
_OUTCOME_KEYS = list(product(WINNERS, REASONS, _POSSIBLE_ACE_COUNTS))


def load_batch_function(use_cache: bool) -> Callable[[SimulationConfig], BatchResult]:
    """Return the compiled equivalent of `batch.play_batch`.

    Its first call compiles the kernel, unless `use_cache` is set and the cache is current.
    """
    if use_cache:
        return partial(_play_batch, compile_cached(play.play_games))
    return partial(_play_batch, njit(nogil=True)(play.play_games))


def compile_cached(function: Callable[..., Any]) -> Callable[..., Any]:
    """JIT-compile `function`, with a cache that is invalidated by any change to its package.

    Numba checks only the file that defines a function. It would reuse stale code after a change to
    a callee in another file, or to a global constant, whose value it inlines.
    """
    # Numba derives the cache file names from `__qualname__`.
    package = function.__module__.rpartition(".")[0]
    function.__qualname__ = f"{function.__name__}_{compute_fingerprint(package)}"
    return njit(cache=True, nogil=True)(function)


def compute_fingerprint(package: str) -> str:
    """Hash the source and the constants, even imported ones, of `package`'s loaded submodules."""
    digest = sha256()
    for module_name in sorted(name for name in sys.modules if name.startswith(f"{package}.")):
        digest.update(getsource(sys.modules[module_name]).encode())
        for global_name, value in vars(sys.modules[module_name]).items():
            if isinstance(value, np.ndarray):
                value = tuple(value.tolist())  # the repr of a long array is truncated
            if isinstance(value, int | float | tuple | np.generic):
                digest.update(repr((global_name, value)).encode())
    return digest.hexdigest()[:16]


def _play_batch(play_games: Callable[..., None], config: SimulationConfig) -> BatchResult:
    rules = config.rules
    cards = PACK
    hand_sizes = None
    if config.hands:
        cards = config.hands.player + config.hands.dealer
        hand_sizes = (np.uint64(len(config.hands.player)), np.uint64(len(config.hands.dealer)))
    columns = np.empty((len(GameOutcome._fields), len(config.seeds)), np.int32)
    play_games(
        columns=columns,
        scratch=np.zeros(play.SCRATCH_SHAPE, np.uint8),
        first_seed=np.uint64(config.seeds.start),
        initial_deck=dealing.encode_cards(rules, cards),
        hand_sizes=hand_sizes,
        should_shuffle_hands=config.should_shuffle_hands,
        riffle_count=dealing.UNIFORM_SHUFFLE if rules.riffles is None else rules.riffles,
        has_wars=config.features.has_wars,
        ties=play.TIE_RULES.index(rules.ties),
        ace_rank=np.uint64(rules.get_rank(Card(ACE, Suit.CLUBS))),
        face_down_count=np.uint64(rules.down if config.features.has_wars else 0),
        pickup=PICKUP_RULES.index(rules.pickup),
        short=SHORT_RULES.index(rules.short),
        trick_limit=np.uint64(engine_war.TRICK_LIMIT),
    )
    rows = columns.T.tolist() if config.should_record_outcomes else []
    return BatchResult(config.seeds, _summarize_columns(config.seeds, columns), rows)


def _summarize_columns(seeds: range, columns: NDArray[np.int32]) -> SimulationSummary:
    """Aggregate `columns`, which has one array per `GameOutcome` field, indexed like `seeds`."""
    winner_indices, reason_indices, _, _, periods, ace_counts, _, _ = columns
    # Count the games by their index into `_OUTCOME_KEYS`.
    result_indices = winner_indices * len(REASONS) + reason_indices
    outcome_counts = _count_values(result_indices * len(_POSSIBLE_ACE_COUNTS) + ace_counts)
    summary = SimulationSummary(
        Counter({_OUTCOME_KEYS[index]: count for index, count in outcome_counts.items()})
    )
    if periods.any():
        game_index = int((periods > 0).argmax())
        summary.first_loop = LoopingGame(seeds[game_index], int(periods[game_index]))
    (finished_indices,) = _IS_FINISHED_BY_REASON[reason_indices].nonzero()
    if len(finished_indices):
        finished = columns if len(finished_indices) == len(seeds) else columns[:, finished_indices]
        _, reason_indices, trick_counts, war_counts, _, _, pile_sizes, laid_counts = finished
        summary.games_by_trick_count = _count_values(trick_counts)
        summary.games_by_laid_count = _count_values(laid_counts)
        summary.games_by_pile_size = _count_values(pile_sizes)
        has_ended_in_war = reason_indices == REASONS.index(Reason.OUT_IN_WAR)
        summary.games_by_turn_count = _count_values(trick_counts - war_counts + has_ended_in_war)
        summary.war_count = int(war_counts.sum(dtype=np.int64))
        for game_index in (int(trick_counts.argmin()), int(trick_counts.argmax())):
            seed = seeds[finished_indices[game_index]]
            summary.update_extremes(ExtremeGame(seed, int(trick_counts[game_index])))
    return summary


def _count_values(values: NDArray[Any]) -> Counter[int]:
    counts = np.bincount(values)
    (distinct_values,) = counts.nonzero()
    return Counter(
        dict(zip(distinct_values.tolist(), counts[distinct_values].tolist(), strict=True))
    )
