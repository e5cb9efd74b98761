"""Formats the coach's analysis. Each text states only what the engine found.

A hint and its explanation must each fit in 76 columns.
"""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from peace_tui.engine import Card, Level
from peace_tui.engine.dealers.advice import Hint, Mistake
from peace_tui.engine.dealers.explanations import Explanation, ExplanationKind, PlayLine
from peace_tui.engine.events import CARDS_PER_TRICK
from peace_tui.engine.habits import Habit, HabitCost
from peace_tui.engine.review import DecisiveWar, Equalizer, LastingLead, TurningPoint
from peace_tui.formatting.phrases import DEALER_NAME, DEFAULT_NAMES, PlayerNames, pluralize

CardFormatter = Callable[[Card], str]
"""Formats a card, including its suit."""

DEALER_SKILL_SCORES = {
    Level.EASY: 21.2,
    Level.BOLD: 12.6,
    Level.STEADY: 10.3,
    Level.WARY: 5.8,
    Level.SHARP: 3.4,
    Level.MASTER: 0.0,
}
"""The mean cards given away per game by each level, as measured by `make bench ARGS=skill`."""

HABIT_DESCRIPTIONS = {
    Habit.LEADS_HIGH: "leading too high a card",
    Habit.LEADS_LOW: "leading too low a card",
    Habit.LEADS_LOW_IN_WAR: "leading too low into a war",
    Habit.OVERPAYS: "winning with more than needed",
    Habit.SPENDS_HIGH_CARDS: "spending a card worth saving",
    Habit.GIVES_UP_TRICKS: "giving up a trick worth taking",
    Habit.THROWS_HIGH: "giving up more than needed",
    Habit.WARS_WITHOUT_ACE: "declaring war without an ace",
    Habit.WARS_TOO_READILY: "declaring war too readily",
    Habit.SHUNS_WAR: "passing up a good war",
}

_RANK_NAMES = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}
# fmt: off
_EXPLANATION_TEMPLATES = {
    ExplanationKind.NO_CHOICE:
        "You have no other rank to play.",
    ExplanationKind.LINE:
        "The tricks can go {line}, with your card first.",
    ExplanationKind.BETTER_LINE:
        "Your card first: {line} instead of {worse_line}.",
    ExplanationKind.GUARANTEED_WINNER:
        "Your {card} is your lowest card that is sure to take {prize}.",
    ExplanationKind.UNBEATEN:
        "Only your {card} cannot be beaten. It takes {prize} unless it is tied.",
    ExplanationKind.BEST_CHANCE:
        "Your {card} is your best shot at {prize}: {threat} it.",
    ExplanationKind.CHEAPEST_WIN:
        "The {card} is your cheapest card that beats the {led}, and takes {prize}.",
    ExplanationKind.MISSED_WIN:
        "Your {other} gives away {prize}, which your {card} would take.",
    ExplanationKind.WINS_AND_KEEPS:
        "Your {card} beats the {led} too, and keeps your {other} for later.",
    ExplanationKind.STRONG_WAR:
        "War puts {stake} cards at stake. You lead, and {threat} your {other}.",
    ExplanationKind.SECOND_CHANCE:
        "You cannot beat the {led}, but a war gives you another go at the cards.",
    ExplanationKind.WEAK_WAR:
        "If you declare war you must lead, and {threat} even your {other}.",
    ExplanationKind.GIVES_UP_LEAD:
        "Giving up your {card} keeps your {other}, and makes {them} lead again.",
    ExplanationKind.CANNOT_WIN:
        "You cannot beat or tie the {led}, so give up your lowest card.",
    ExplanationKind.LOSES_AND_KEEPS:
        "Your {other} loses to the {led} too, so keep it and give up the {card}.",
}
# fmt: on


def format_hint(hint: Hint, format_card: CardFormatter = str) -> str:
    if hint.is_exact:
        return (
            f"Certain: {format_card(hint.card)} is best, "
            f"and {_format_outcome(hint.margin)} with best play."
        )
    return f"Estimate: {format_card(hint.card)} looks best."


def format_mistake(mistake: Mistake, format_card: CardFormatter = str) -> str:
    better_name = format_card(mistake.better_card)
    played_name = format_card(mistake.played_card)
    if not mistake.is_exact:
        loss_text = pluralize(mistake.rounded_loss, "card")
        return f"Estimate: {better_name} was better than {played_name}, by about {loss_text}."
    played_margin = mistake.margin - mistake.rounded_loss
    played_outcome = _format_outcome(played_margin).replace("wins by", "wins by only")
    return (
        f"Certain: with best play {better_name} {_format_outcome(mistake.margin)}, "
        f"but {played_name} {played_outcome}."
    )


def format_explanation(explanation: Explanation | None, names: PlayerNames = DEFAULT_NAMES) -> str:
    """Return `explanation` as a sentence, or an empty string if it is None.

    The opponent's name is not used, because its length is unbounded.
    """
    if not explanation:
        return ""
    template_values: dict[str, object] = {
        "them": "the dealer" if DEALER_NAME in names.display_names else "your rival",
        "stake": explanation.pot,
        "prize": "the trick",
        "threat": _format_threat_clause(explanation.threat_count),
    }
    if explanation.pot > CARDS_PER_TRICK:
        template_values["prize"] = f"{explanation.pot} cards"
    for field_name, card in (
        ("card", explanation.card),
        ("other", explanation.other_card),
        ("led", explanation.led),
    ):
        if card:
            template_values[field_name] = _RANK_NAMES.get(card.face, card.face)
    if explanation.lines:
        template_values["line"] = _format_play_line(explanation.lines[0])
        template_values["worse_line"] = _format_play_line(explanation.lines[-1])
    return _EXPLANATION_TEMPLATES[explanation.kind].format_map(template_values)


def serialize_mistake(mistake: Mistake) -> dict[str, Any]:
    """Return `mistake` as the dictionary used in JSON output."""
    return {
        "trick": mistake.trick_number,
        "played": str(mistake.played_card),
        "better": str(mistake.better_card),
        "cost": mistake.rounded_loss,
        "exact": mistake.is_exact,
        "why": format_explanation(mistake.explanation),
    }


def format_review_lines(mistakes: list[Mistake]) -> list[str]:
    """Return the post-game review as `peace text` prints it."""
    if not mistakes:
        return ["Review: no choice of yours was clearly a mistake."]
    verb = "stands" if len(mistakes) == 1 else "stand"
    lines = [f"Review: {pluralize(len(mistakes), 'costly choice')} {verb} out."]
    for mistake in mistakes:
        lines.append(f"Trick {mistake.trick_number}. {format_mistake(mistake)}")
        if mistake.explanation:
            lines.append(f"  {format_explanation(mistake.explanation)}")
    return lines


def format_skill_score(
    cards_lost: float, previous_scores: Sequence[float] = (), can_be_best: bool = True
) -> str:
    """Describe a game's skill score in comparison with `previous_scores`."""
    score_text = f"You gave away {_format_card_estimate(cards_lost)}"
    if not previous_scores:
        return f"{score_text}."
    if can_be_best and cards_lost < min(previous_scores):
        return f"{score_text}, your best in {len(previous_scores) + 1} games."
    return f"{score_text}; your recent average is {round(fmean(previous_scores))}."


def format_partial_skill_score(cards_lost: float) -> str:
    """Describe the skill score of a resigned game, which is not compared with other games."""
    return f"You gave away {_format_card_estimate(cards_lost)} before the game stopped."


def format_habit(habit_cost: HabitCost, game_count: int) -> str:
    return (
        f"Habit: {HABIT_DESCRIPTIONS[habit_cost.habit]}, "
        f"{habit_cost.occurrence_count} times in {game_count} games."
    )


def format_trend(mean_score: float) -> str:
    """Describe a mean skill score, and name the dealer level that is closest to it."""
    closest_level = min(
        DEALER_SKILL_SCORES, key=lambda level: abs(DEALER_SKILL_SCORES[level] - mean_score)
    )
    return (
        f"Lately you give away about {mean_score:.1f} cards a game, "
        f"closest to {closest_level}'s play."
    )


def format_turning_point(
    turning_point: TurningPoint,
    names: PlayerNames = DEFAULT_NAMES,
    format_card: CardFormatter = str,
) -> str:
    if isinstance(turning_point, Mistake):
        missed_outcome = "won" if turning_point.margin else "tied"
        better_name = format_card(turning_point.better_card)
        played_name = format_card(turning_point.played_card)
        return (
            f"At trick {turning_point.trick_number}, {better_name} instead of {played_name} "
            f"could have {missed_outcome} the game."
        )
    trick = turning_point.trick
    assert trick.winner
    winner_name = names.format_name(trick.winner, is_sentence_start=True)
    trick_text = f"at trick {trick.number:,}"
    match turning_point:
        case DecisiveWar():
            return f"{winner_name} took the biggest pot, {trick.pot} cards, {trick_text}."
        case LastingLead(max_deficit=deficit) if deficit > CARDS_PER_TRICK:
            return f"{winner_name} came from {deficit} behind to lead for good {trick_text}."
        case LastingLead() if trick.number == 1:
            return f"{winner_name} led from the first trick to the last."
        case LastingLead():
            return f"{winner_name} took the lead for good {trick_text}."
        case Equalizer():
            return f"{winner_name} drew level {trick_text}."


def _format_card_estimate(card_count: float) -> str:
    """Format an estimated loss. Zero is "hardly a card", because the coach is not perfect."""
    if round(card_count) == 0:
        return "hardly a card"
    return f"about {pluralize(round(card_count), 'card')}"


def _format_play_line(line: PlayLine) -> str:
    return " ".join(f"{own_card.face}-{opponent_card.face}" for own_card, opponent_card in line)


def _format_outcome(margin: int) -> str:
    if margin == 0:
        return "ties"
    if margin > 0:
        return f"wins by {margin}"
    return f"loses by {-margin}"


def _format_threat_clause(threat_count: int) -> str:
    if threat_count > 1:
        return f"{threat_count} unseen cards beat"
    return f"{threat_count or 'no'} unseen card beats"
