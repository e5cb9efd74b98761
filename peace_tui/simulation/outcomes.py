"""One game's result as a row of integers, and its computation with the engine."""

from typing import NamedTuple

from peace_tui.engine import Deal, Game, Level, Pair, Reason, Side, Trick
from peace_tui.engine.cards import ACE
from peace_tui.engine.events import RESIGNATION_REASONS
from peace_tui.engine.games import get_features
from peace_tui.engine.games.position import GameTally

WINNERS = (Side.PLAYER, Side.DEALER, None)
REASONS = tuple(reason for reason in Reason if reason not in RESIGNATION_REASONS)


class GameOutcome(NamedTuple):
    """One game's result. The kernel writes the same columns in the same order."""

    winner_index: int
    """An index into WINNERS."""
    reason_index: int
    """An index into REASONS."""
    trick_count: int
    war_count: int
    """The number of tied tricks."""
    period: int
    """The cycle length in tricks, or 0 if the game does not loop."""
    ace_count: int
    """The number of aces dealt to the player."""
    pile_size: int
    """The size of the player's win pile, or 0 in a game without win piles."""
    laid_count: int
    """The number of cards that the player laid, face up or face down."""


def play_game(deal: Deal, player_level: Level) -> GameOutcome:
    features = get_features(deal.rules.mode)
    if features.simulate:
        end, score, war_count, face_down_count = features.simulate(
            deal.rules, deal.hands, deal.seed
        )
    else:
        end, score, war_count, face_down_count = _play_move_by_move(deal, player_level)
    return GameOutcome(
        WINNERS.index(end.winner),
        REASONS.index(end.reason),
        end.tricks,
        war_count,
        end.period or 0,
        ace_count=[card.rank for card in deal.hands.player].count(ACE),
        pile_size=score.player if features.has_win_piles else 0,
        laid_count=end.tricks + face_down_count,
    )


def _play_move_by_move(deal: Deal, player_level: Level) -> GameTally:
    game = Game(deal)
    levels = Pair(player_level, deal.rules.level)
    war_count = face_down_count = 0
    while game.end is None:
        card = game.suggest(levels.of(game.turn)) if game.turn else None
        event = game.move(card)
        if isinstance(event, Trick) and event.winner is None:
            war_count += 1
            face_down_count += len(event.face_down.player)
    return GameTally(game.end, game.score, war_count, face_down_count)
