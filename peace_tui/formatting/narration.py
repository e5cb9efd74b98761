"""Formats a game as the output of `peace text`. Each paragraph ends with a newline."""

from datetime import date

from peace_tui.engine import Ace, Card, Deal, End, Game, Led, Pair, Side, Ties, Trick, View
from peace_tui.engine.cards import format_cards
from peace_tui.engine.events import NO_CARDS, Event
from peace_tui.engine.games import get_features
from peace_tui.formatting.phrases import RESULT_MESSAGES, format_end_reason, pluralize
lazy from peace_tui.engine.puzzles import Puzzle

FULL_HAND_SIZE = 26
# The checker treats a longer partial game as truncated, unless the output states its hand size.
MAX_UNSTATED_HAND_SIZE = 12
_TIE_RULE_MESSAGES = {
    Ties.VOID: "Ties are void: both cards leave the game.",
    Ties.CARRY: "Ties carry: both cards wait in limbo for the next trick's winner.",
}


def format_game_intro(deal: Deal) -> str:
    features = get_features(deal.rules.mode)
    hand_size = len(deal.hands.player)
    lines = [f"Let's play some {features.title}!"]
    if features.has_choices:
        lines += [
            features.summary,
            "Answering with an equal rank declares war, and the next trick plays for more.",
            f"The dealer is {deal.rules.level}, and aces are {deal.rules.ace}.",
            "Type a card or just its rank, or 'hint', or 'quit'.",
        ]
    elif deal.rules.ace is Ace.LOW:
        lines.append("Aces are low.")
    if "ties" in features.rule_names and deal.rules.ties in _TIE_RULE_MESSAGES:
        lines.append(_TIE_RULE_MESSAGES[deal.rules.ties])
    if (
        features.has_win_piles
        and not features.has_choices
        and MAX_UNSTATED_HAND_SIZE < hand_size < FULL_HAND_SIZE
    ):
        lines.append(f"Each hand has {hand_size} cards.")
    return _format_paragraph(lines)


def format_puzzle_intro(puzzle: Puzzle, view: View) -> str:
    player_score, dealer_score = view.score
    lines = [
        f"Puzzle {puzzle.number}: play to {puzzle.goal}. Both hands are face up. "
        "One rank is right.",
        f"Player has won {pluralize(player_score, 'card')}, dealer {dealer_score}. "
        "The decks are empty.",
    ]
    if view.limbo:
        lines.append(f"There are {view.limbo} cards in limbo.")
    if not view.led:
        return _format_paragraph(lines)
    return f"{_format_paragraph(lines)}\nTrick number: {view.tricks + 1}\nDealer led: {view.led}"


def format_target_score(margin: int, day: date | None, status_text: str) -> str:
    """Announce the `margin` to beat: the par for `day`, or a challenge's if `day` is None."""
    if not day:
        return _format_paragraph([f"This is a challenge. Your friend's margin was {margin:+}."])
    return _format_paragraph(
        [f"This is the daily deal of {day}, and par is {margin:+}. {status_text}"]
    )


def format_event(game: Game, event: Event) -> str:
    """Return the text for `event`. A `Led` starts a paragraph that its `Trick` completes."""
    match event:
        case Led():
            return f"Trick number: {event.number}\n{event.side.title()} led: {event.card}"
        case Trick():
            return _format_paragraph(
                [*_format_card_lines(event), *_format_outcome_lines(game, event)]
            )
        case End():
            return _format_paragraph(_format_game_over_lines(game, event))


def format_move_prompt(view: View, dealer_hand: tuple[Card, ...] = ()) -> str:
    lines = []
    if dealer_hand:
        lines.append(f"Dealer's hand: {format_cards(dealer_hand)}")
    lines.append(f"Your hand: {format_cards(view.hand)}")
    if view.led:
        lines.append(f"What do you answer to {view.led}?")
    else:
        lines.append("What do you lead?")
    return "\n".join(lines)


def _format_card_lines(trick: Trick) -> list[str]:
    if trick.leader:
        side = trick.leader.other
        return [f"{side.title()} answered: {trick.cards.of(side)}"]
    return [
        f"Trick number: {trick.number}",
        f"Player played: {trick.cards.player}",
        f"Dealer played: {trick.cards.dealer}",
    ]


def _format_outcome_lines(game: Game, trick: Trick) -> list[str]:
    features = get_features(game.deal.rules.mode)
    player_score, dealer_score = trick.score
    if trick.winner:
        lines = [f"{trick.winner.title()}'s card wins."]
    elif trick.limbo:
        tie_text = "War!" if features.has_wars else "Tie."
        lines = [f"{tie_text} There are {trick.limbo} cards in limbo."]
    else:
        lines = ["Tie. Both cards leave the game."]
    if not features.has_win_piles:
        lines.append(f"Player has {pluralize(player_score, 'card')}, dealer has {dealer_score}.")
    elif features.has_choices:
        lines.append(
            f"Player has won {pluralize(player_score, 'card')}, dealer {dealer_score}. "
            f"Each deck has {trick.decks.player} left."
        )
    return lines


def _format_game_over_lines(game: Game, end: End) -> list[str]:
    features = get_features(game.deal.rules.mode)
    pile_name = "win pile" if features.has_win_piles else "deck"
    lines = ["Game is over, let's tally who won."]
    for side in Side:
        lines.append(f"{side.title()}'s {pile_name} has {pluralize(game.score.of(side), 'card')}.")
    if not features.has_win_piles:
        if game.limbo:
            lines.append(f"Limbo has {pluralize(len(game.limbo), 'card')}.")
        lines.append(format_end_reason(end, game.score))
    elif game.limbo:
        lines.append(f"The {len(game.limbo)} cards left in limbo count for nobody.")
    if features.has_choices and end.face_down != NO_CARDS:
        lines.append(f"Laid face down: {_format_cards_by_side(end.face_down)}.")
    return [*lines, RESULT_MESSAGES[end.winner]]


def _format_cards_by_side(cards: Pair[tuple[Card, ...]]) -> str:
    parts = []
    for side in Side:
        if cards.of(side):
            parts.append(f"{side} {format_cards(cards.of(side))}")
    return ", ".join(parts)


def _format_paragraph(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"
