"""The server's cache of daily deals, and the leaderboard of first attempts."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache

from peace_tui.engine import Card, Game, Side
from peace_tui.engine.daily import DailyDeal
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.names import make_player_name
from peace_tui.lobby.protocol import (
    CommandRejectedError,
    DailyCommand,
    DailyDealReply,
    GetDailyDeal,
    GetLeaderboard,
    Leaderboard,
    SubmitFirstAttempt,
)
from peace_tui.play.tasks import spawn_task
from peace_tui.play.write_queue import RETRY_DELAY_SECONDS
from peace_tui.store.database import StoreError
from peace_tui.store.history import HistoryStore
from peace_tui.store.server import LEADERBOARD_RETENTION_DAYS, MAX_LEADERBOARD_ROWS, TableStore

type DailyDealFinder = Callable[[date], Awaitable[DailyDeal]]

MAX_DISPLAYED_ROWS = 100
MAX_QUEUED_COMMANDS = 20
_DEAL_CACHE_SIZE = 1000
# A visit can finish yesterday's deal as well as today's.
_RESUBMITTED_ATTEMPT_COUNT = 2
_STOP_TIMEOUT_SECONDS = 10

logger = logging.getLogger("peace")


class DailyDealService:
    """Handles daily-deal commands.

    Each client's commands are handled in order, so a leaderboard includes any attempt that the
    client submitted before requesting it.
    """

    def __init__(self, store: TableStore, find_deal: DailyDealFinder) -> None:
        self._store = store
        self._find_deal = find_deal
        # Cache the future, not its result, so that concurrent requests share one search.
        self._get_deal = lru_cache(maxsize=_DEAL_CACHE_SIZE)(
            lambda day: asyncio.create_task(self._search_until_found(day))
        )
        self._queues: dict[ClientConnection, deque[DailyCommand]] = {}
        self._unsaved_attempts: dict[tuple[date, str], tuple[str, int | None]] = {}
        """Maps (day, user ID) to (name, margin) for each attempt that failed to save."""
        self._queue_tasks: set[asyncio.Task[None]] = set()
        self._retry_tasks: set[asyncio.Task[None]] = set()

    def handle_command(self, client: ClientConnection, command: DailyCommand) -> None:
        """Queue `command`. Raise CommandRejectedError for a future day or a full queue."""
        if command.day > date.today():
            raise CommandRejectedError(f"{command.day} is in the future")
        if client not in self._queues:
            self._queues[client] = deque()
            spawn_task(self._process_queue(client), self._queue_tasks)
        if len(self._queues[client]) >= MAX_QUEUED_COMMANDS:
            raise CommandRejectedError("too many requests are waiting; please try again soon")
        self._queues[client].append(command)

    async def stop(self) -> None:
        """Finish the queued commands, within a timeout, so that no submitted attempt is lost."""
        if self._queue_tasks:
            await asyncio.wait(self._queue_tasks, timeout=_STOP_TIMEOUT_SECONDS)
        tasks = self._queue_tasks | self._retry_tasks
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._save_unsaved_attempts()

    async def _search_until_found(self, day: date) -> DailyDeal:
        """Find the deal for `day`. Retry on failure, such as a shortage of threads or memory."""
        while True:
            try:
                return await self._find_deal(day)
            except Exception as error:  # noqa: BLE001 - a cached failure would last until restart
                logger.warning(
                    "the search for the deal of %s failed, and is retried: %r", day, error
                )
            await asyncio.sleep(RETRY_DELAY_SECONDS)

    async def _process_queue(self, client: ClientConnection) -> None:
        try:
            while self._queues[client]:
                await self._execute_command(client, self._queues[client].popleft())
        finally:
            del self._queues[client]

    async def _execute_command(self, client: ClientConnection, command: DailyCommand) -> None:
        day = command.day
        match command:
            case GetDailyDeal():
                deal = await self._get_deal(day)
                client.send_reply(f"deal {day}", DailyDealReply(day, deal.seed, deal.par))
            case SubmitFirstAttempt():
                await self._record_attempt(client, command)
            case GetLeaderboard():
                leaderboard = await asyncio.to_thread(self._load_leaderboard, client, day)
                if day == date.today():
                    deal = await self._get_deal(day)
                    leaderboard = replace(leaderboard, par=deal.par)
                client.send_reply("leaderboard", leaderboard)

    async def _record_attempt(self, client: ClientConnection, attempt: SubmitFirstAttempt) -> None:
        day = attempt.day
        user_id = client.user_id
        if client.is_guest or day < date.today() - timedelta(LEADERBOARD_RETENTION_DAYS):
            return
        if await self._has_attempt(day, user_id):
            return
        name = make_player_name(client.name)
        margin = None
        if not attempt.is_hinted:
            daily_deal = await self._get_deal(day)
            margin = await _compute_verified_margin(daily_deal, attempt.plays)
        try:
            await asyncio.to_thread(self._store.add_attempt, day, user_id, name, margin)
        except StoreError:
            if not self._unsaved_attempts:
                spawn_task(self._retry_unsaved_attempts(), self._retry_tasks)
            if len(self._unsaved_attempts) < MAX_LEADERBOARD_ROWS:
                self._unsaved_attempts.setdefault((day, user_id), (name, margin))

    async def _has_attempt(self, day: date, user_id: str) -> bool:
        if (day, user_id) in self._unsaved_attempts:
            return True
        try:
            return await asyncio.to_thread(self._store.has_attempt, day, user_id)
        except StoreError:
            return False  # This is safe, since the store ignores a second attempt.

    async def _retry_unsaved_attempts(self) -> None:
        while self._unsaved_attempts:
            await asyncio.sleep(RETRY_DELAY_SECONDS)
            await self._save_unsaved_attempts()

    async def _save_unsaved_attempts(self) -> None:
        with suppress(StoreError):
            for (day, user_id), (name, margin) in list(self._unsaved_attempts.items()):
                await asyncio.to_thread(self._store.add_attempt, day, user_id, name, margin)
                del self._unsaved_attempts[day, user_id]

    def _load_leaderboard(self, client: ClientConnection, day: date) -> Leaderboard:
        try:
            rows = self._store.get_leaderboard(day, client.user_id)
            has_attempt = self._store.has_attempt(day, client.user_id)
        except StoreError as error:
            return Leaderboard(day, error_message=str(error))
        displayed_rows = rows[:MAX_DISPLAYED_ROWS]
        displayed_rows += [row for row in rows[MAX_DISPLAYED_ROWS:] if row.is_yours]
        is_unranked = has_attempt and not any(row.is_yours for row in displayed_rows)
        return Leaderboard(day, tuple(displayed_rows), len(rows), is_unranked)


def load_latest_attempts(history: HistoryStore) -> list[SubmitFirstAttempt]:
    """Return the latest finished first attempts in `history`, which the leaderboard may lack."""
    finished_days = [day for day, entry in history.get_daily_entries().items() if entry.reason]
    days_until_today = sorted(day for day in finished_days if day <= date.today())
    attempts = []
    for day in days_until_today[-_RESUBMITTED_ATTEMPT_COUNT:]:
        game = history.get_first_attempt(day)
        if game:
            attempts.append(SubmitFirstAttempt(day, game.record.plays, game.is_hinted))
    return attempts


async def _compute_verified_margin(daily_deal: DailyDeal, plays: tuple[Card, ...]) -> int | None:
    """Replay `plays` on `daily_deal` and return the player's margin.

    Return None if a card is illegal, a dealer's card differs from the real dealer's choice, or the
    game is unfinished.
    """
    game = Game(daily_deal.deal)
    for card in plays:
        if not game.turn or card not in game.view(game.turn).legal:
            return None
        if game.turn is Side.DEALER and card != game.suggest():
            return None
        game.move(card)
        await asyncio.sleep(0)  # yield, since this event loop also relays every visitor's input
    if not game.end:
        return None
    return game.score.player - game.score.dealer
