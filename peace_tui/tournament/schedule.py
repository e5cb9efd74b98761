"""A round robin in which every pair plays every deal from both seats, with a worker per job.

Results are consumed in schedule order, not completion order. The job count therefore affects no
result, not even the game at which a bot is withdrawn for repeated timeouts.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import partial
from hashlib import sha256
from itertools import combinations
from queue import SimpleQueue

from peace_tui.engine import Level, Pair, Side
from peace_tui.errors import InputError, quote_truncated
from peace_tui.simulation.worker import WorkerProcess
from peace_tui.tournament.bot import ForfeitKind
from peace_tui.tournament.processes import kill_descendants
from peace_tui.tournament.referee import Entrant, Forfeit, GameResult, Referee

# A bot is withdrawn if it times out in all of its first `_INITIAL_GAME_COUNT` games, or in at least
# `_WITHDRAWAL_TIMEOUT_COUNT` games and more than 10% of all its games.
_INITIAL_GAME_COUNT = 4
_WITHDRAWAL_TIMEOUT_COUNT = 50
# Bounds the results that are buffered in memory behind a slow game.
_MAX_PENDING_GAMES_PER_JOB = 100


def derive_deal_seed(seed: int, deal_number: int) -> int:
    """Return a deal's seed. It is a hash, so one deal reveals nothing about the others."""
    digest = sha256(f"peace tournament {seed} {deal_number}".encode()).digest()
    return int.from_bytes(digest[:8])  # A seed has 64 bits.


class Tournament:
    def __init__(self, entrants: Sequence[Entrant], referee: Referee, job_count: int) -> None:
        self._entrants = entrants
        self._referee = referee
        self._job_count = job_count
        self.seatings: list[Pair[Entrant]] = []
        for first, second in combinations(entrants, 2):
            self.seatings += [Pair(first, second), Pair(second, first)]
        self._idle_workers = SimpleQueue[WorkerProcess]()
        self._timed_game_counts = Counter[str]()
        self._timeout_counts = Counter[str]()
        self._withdrawal_reasons: dict[str, str] = {}

    def start_workers(self, stack: ExitStack) -> None:
        """Start workers that run until `stack` closes. Raise `InputError` if a bot cannot start."""
        workers = []
        for _ in range(self._job_count):
            workers.append(stack.enter_context(closing(WorkerProcess(cleanup=kill_descendants))))
        self._executor = ThreadPoolExecutor(self._job_count)
        stack.callback(self._executor.shutdown, cancel_futures=True)
        for worker in workers:
            stack.callback(worker.stop)  # runs first, to unblock the worker's thread
            self._idle_workers.put(worker)
        for name, strategy in self._entrants:
            if not isinstance(strategy, Level):
                check_startable = partial(self._referee.check_startable, strategy)
                for error_message in workers[0].run(check_startable):
                    program = quote_truncated(strategy[0], 200)  # Long enough for a full path.
                    raise InputError(f"{name}: cannot start {program}: {error_message}")

    def play_deals(self, seed: int, deal_count: int) -> Iterator[GameResult]:
        """Yield the game results of `deal_count` deals, each deal's in the order of `seatings`."""
        pending_games = deque[tuple[Pair[Entrant], Future[GameResult]]]()
        for deal_number in range(1, deal_count + 1):
            for seating in self.seatings:
                deal_seed = derive_deal_seed(seed, deal_number)
                future = self._executor.submit(self._play_game, seating, deal_seed)
                pending_games.append((seating, future))
                if len(pending_games) > _MAX_PENDING_GAMES_PER_JOB * self._job_count:
                    yield self._collect_result(*pending_games.popleft())
        while pending_games:
            yield self._collect_result(*pending_games.popleft())

    def _play_game(self, seating: Pair[Entrant], seed: int) -> GameResult:
        result = self._get_withdrawal_result(seating)
        if result:
            return result
        worker = self._idle_workers.get()
        try:
            (result,) = worker.run(partial(self._referee.play_game, seating, seed))
        finally:
            self._idle_workers.put(worker)
        return result

    def _collect_result(self, seating: Pair[Entrant], future: Future[GameResult]) -> GameResult:
        """Wait for `future` and record any timeout. A withdrawn entrant forfeits instead."""
        result = self._get_withdrawal_result(seating)
        if result:
            return result
        while not wait([future], timeout=0.2).done:
            pass  # poll, because on Windows ctrl+c does not interrupt a wait
        result = future.result()
        forfeit = result.forfeit
        if forfeit:
            # A forfeited game does not show whether the opponent would have timed out.
            self._record_timing(
                result.names.of(forfeit.side), is_timeout=forfeit.kind is ForfeitKind.LATE
            )
        else:
            for name in result.names:
                self._record_timing(name, is_timeout=False)
        return result

    def _record_timing(self, name: str, is_timeout: bool) -> None:
        """Count one game for `name`, and withdraw the entrant if it times out too often."""
        self._timed_game_counts[name] += 1
        if is_timeout:
            self._timeout_counts[name] += 1
        game_count = self._timed_game_counts[name]
        timeout_count = self._timeout_counts[name]
        always_times_out = timeout_count == game_count == _INITIAL_GAME_COUNT
        exceeds_ten_percent = 10 * timeout_count > game_count
        often_times_out = timeout_count >= _WITHDRAWAL_TIMEOUT_COUNT and exceeds_ten_percent
        if always_times_out or often_times_out:
            self._withdrawal_reasons[name] = (
                f"was withdrawn after being late in {timeout_count} of {game_count} games"
            )

    def _get_withdrawal_result(self, seating: Pair[Entrant]) -> GameResult | None:
        """Return a forfeit if an entrant in `seating` has been withdrawn, otherwise None."""
        names = Pair(seating.player.name, seating.dealer.name)
        for side in Side:
            reason = self._withdrawal_reasons.get(names.of(side))
            if reason:
                return GameResult(names, side.other, Forfeit(side, ForfeitKind.WITHDRAWN, reason))
        return None
