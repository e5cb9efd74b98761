"""Plays one game between two entrants. This code runs in worker processes."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from peace_tui.engine import Deal, Game, Level, Mode, Pair, Reason, Rules, Side
from peace_tui.engine.events import Event, mask_event
from peace_tui.engine.record import Record
from peace_tui.tournament import processes
from peace_tui.tournament.bot import Bot, BotError, ForfeitKind


class Entrant(NamedTuple):
    name: str
    strategy: Level | tuple[str, ...]
    """A built-in level, or a bot's argv."""

    @property
    def rules(self) -> Rules:
        """The rules for a game against this entrant. For a bot, `level` has its default value."""
        if isinstance(self.strategy, Level):
            return Rules(mode=Mode.DUEL, level=self.strategy)
        return Rules(mode=Mode.DUEL)


class Forfeit(NamedTuple):
    side: Side
    kind: ForfeitKind
    reason: str
    trick_number: int | None = None
    error_output: str = ""


class GameResult(NamedTuple):
    names: Pair[str]
    winner: Side | None
    forfeit: Forfeit | None
    record: Record | None = None


@dataclass(frozen=True)
class Referee:
    """Runs games under the tournament's time limits."""

    move_timeout_seconds: float
    startup_grace_seconds: float
    """Additional time allowed for a bot's first move."""
    env: Mapping[str, str]
    """The bots' environment variables."""
    should_record_games: bool

    def play_game(self, entrants: Pair[Entrant], seed: int) -> Iterator[GameResult]:
        """Play one game and yield its result. It is a generator because workers run generators."""
        game = Game(Deal.shuffled(entrants.dealer.rules, seed))
        bots: dict[Side, Bot] = {}
        with processes.reap_orphans(), ExitStack() as stack:
            for side in Side:
                entrant, opponent = entrants.order_from(side)
                if not isinstance(entrant.strategy, Level):
                    bots[side] = Bot(
                        opponent.rules, side, self.move_timeout_seconds, self.startup_grace_seconds
                    )
                    bots[side].start(entrant.strategy, self.env, stack)
            forfeit = _play_moves(game, entrants, bots)
            for side, bot in bots.items():
                if not (forfeit and forfeit.side is side):
                    bot.wait_for_exit()
        if forfeit:
            forfeit = forfeit._replace(error_output=bots[forfeit.side].get_stderr_tail())
        assert game.end
        names = Pair(entrants.player.name, entrants.dealer.name)
        record = Record.from_game(game) if self.should_record_games else None
        yield GameResult(names, game.end.winner, forfeit, record)

    def check_startable(self, argv: tuple[str, ...]) -> Iterator[str]:
        """Start `argv` and kill it immediately. Yield an error message if it cannot be started."""
        with processes.reap_orphans(), ExitStack() as stack:
            try:
                processes.start_process(argv, self.env, stack)
            except OSError as error:
                yield str(error.strerror)


def _play_moves(game: Game, entrants: Pair[Entrant], bots: Mapping[Side, Bot]) -> Forfeit | None:
    """Play `game` to its end. Return the forfeit that ended it, if any."""

    def notify_bots(event: Event) -> None:
        for side, bot in bots.items():
            bot.on_event(mask_event(side, event))

    game.subscribe(notify_bots)
    while side := game.turn:
        strategy = entrants.of(side).strategy
        if isinstance(strategy, Level):
            game.move(game.suggest(strategy))
            continue
        try:
            game.move(bots[side].choose_card(game.view(side)))
        except BotError as error:
            game.resign(side, Reason.FORFEIT)
            return Forfeit(side, error.kind, str(error), game.tricks + 1)
    return None
