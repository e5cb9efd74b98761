"""Loading a record, either to resume the game or to step through it in the replay dialog."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace

from peace_tui.engine import Game, Pair, Side, Trick
from peace_tui.engine.events import CARDS_PER_TRICK, Event
from peace_tui.engine.record import Record
from peace_tui.engine.timeline import Timeline
from peace_tui.formatting.phrases import DEALER_NAME, PlayerNames
from peace_tui.play.scheduling import BATCH_BUDGET_SECONDS, BATCH_DELAY_SECONDS
from peace_tui.store.models import GameSummary, StoredGame
lazy from peace_tui.engine.puzzles import Puzzle

# A batch has this many moves even on a slow machine, so only very long games show a loading state.
_MIN_MOVES_PER_BATCH = 1000

# `dataclass` resolves annotations, even quoted ones. The alias keeps the import of `Puzzle` lazy.
type _OptionalPuzzle = Puzzle | None


class RecordLoader:
    """Replays a record into a game and a timeline. The timeline also follows later moves.

    The constructor loads the first batch, which completes most records. A game of many
    thousands of tricks needs `load_remaining` or `load_batches`.
    """

    def __init__(
        self, record: Record, seat: Side | None, reveal_hidden_cards: bool = False
    ) -> None:
        """Mask the timeline for `seat` (None for a spectator), unless `reveal_hidden_cards`."""
        game = Game(record.deal)
        initial_view = game.view(seat)
        if reveal_hidden_cards:
            hands = Pair(game.view(Side.PLAYER).hand, game.view(Side.DEALER).hand)
            initial_view = replace(initial_view, hands=hands)
        timeline = Timeline(initial_view)
        self.game = game
        self.timeline = timeline
        self.is_done = False
        self._moves = record.iter_moves()
        self._record = record

        def add_to_timeline(event: Event) -> None:
            if isinstance(event, Trick) and not reveal_hidden_cards:
                event = event.mask_for_seat(seat)
            timeline.add_event(event)

        game.subscribe(add_to_timeline)
        self._load_batch()

    @property
    def summary(self) -> GameSummary:
        return GameSummary(self.game.score, self.game.end, self.timeline.recap)

    async def load_remaining(self) -> None:
        async for _ in self.load_batches():
            pass

    async def load_batches(self) -> AsyncIterator[None]:
        """Replay the remaining moves, yielding after each batch so that the UI stays responsive.

        A thread could not share the timeline with the screen, and would delay quitting.
        """
        while not self.is_done:
            self._load_batch()
            yield
            await asyncio.sleep(BATCH_DELAY_SECONDS)

    def _load_batch(self) -> None:
        deadline = time.monotonic() + BATCH_BUDGET_SECONDS
        for move_index, card in enumerate(self._moves):
            self.game.move(card)
            if self.game.end:
                break
            if move_index >= _MIN_MOVES_PER_BATCH and time.monotonic() > deadline:
                return
        self._record.apply_resignation(self.game)
        self.is_done = True


@dataclass(frozen=True)
class Replay:
    """The input of the replay dialog."""

    timeline: Timeline
    names: PlayerNames = field(default_factory=PlayerNames)
    notes: Mapping[int, str] = field(default_factory=dict)
    """Annotations by trick number, which the dialog shows as key moments."""
    game: StoredGame | None = None
    """The deal and moves, or None if they would reveal hidden cards."""
    file_name: str = ""
    loader: RecordLoader | None = None
    """Loads the rest of `timeline` for a long game."""
    end_reason_text: str = ""
    """Why the game ended, if that cannot be derived from `timeline`."""
    puzzle: _OptionalPuzzle = None
    is_shared_game: bool = False
    """Whether this is a shared table's current game, where "play again" offers a rematch."""

    @classmethod
    def from_stored_game(cls, game: StoredGame, file_name: str = "") -> Replay:
        loader = RecordLoader(game.record, game.seat, reveal_hidden_cards=game.is_finished)
        names = PlayerNames.from_seat(game.seat, game.opponent or DEALER_NAME)
        visible_game = None if game.is_deal_secret else game
        return cls(loader.timeline, names, game=visible_game, file_name=file_name, loader=loader)

    @property
    def is_reviewable(self) -> bool:
        """Whether the coach can review the viewer's choices in this game."""
        has_plays = self.game is not None or self.puzzle is not None
        return (
            has_plays
            and self.names.viewer_side is not None
            and self.timeline.initial_view.features.has_coach
        )

    def branch_at_trick(self, trick_number: int) -> StoredGame | None:
        """Return a practice game that starts at the player's choice in trick `trick_number`.

        Return None if the game has no choices or its deal is secret.
        """
        if not (self.game and self.timeline.initial_view.features.has_choices):
            return None
        record = self.game.record
        seat = self.game.seat
        trick = self.timeline.get_view_after(trick_number).trick
        trick_count = trick.number - 1 if trick else 0
        play_count = CARDS_PER_TRICK * trick_count
        if trick and trick.leader is not seat:
            play_count += 1  # Keep the card that the opponent led.
        # Keep a daily deal's target, so that game over shows no challenge code to rehearse with.
        # Drop a challenge's target, or opening the branch would resume that challenge instead.
        target = self.game.target if self.game.day else None
        partial_record = Record(record.deal, record.plays[:play_count], trick_count)
        return StoredGame(partial_record, is_practice=True, target=target, seat=seat)
