"""Text for the game screen. Parts are in priority order, as a string may be truncated."""

from peace_tui.engine import Mode, View
from peace_tui.engine.dealers import LEVEL_DESCRIPTIONS
from peace_tui.engine.rules import LADDER
from peace_tui.formatting.phrases import format_end_reason
from peace_tui.formatting.share_text import format_margin
from peace_tui.options import format_changed_rules
from peace_tui.play.controller import GameController
from peace_tui.play.progress import LadderProgress, PlayerStanding
from peace_tui.play.scheduling import RunMode, format_speed
from peace_tui.ui.art.cards import format_card_label
from peace_tui.ui.game import multiplayer_text
from peace_tui.ui.widgets.footer import StyledText
lazy from peace_tui.engine.dealers.advice import Hint
lazy from peace_tui.formatting.coaching import format_explanation, format_hint

_LOCAL_GAMES_TIP = "Press v for Duel, where you choose your cards."
_HOSTED_GAMES_TIP = "Press v for Duel, or t to play a friend."
# Tips shown during the user's first Duel.
_LEAD_TIP = "Lead a card. The dealer answers it, and the higher rank wins."
_ANSWER_TIP = "A higher rank wins both cards. An equal one declares war."
_WAR_TIP = "The next winner takes limbo too."


def format_goal(controller: GameController) -> str:
    """Return the puzzle's goal or the margin to beat, or "" if there is neither."""
    if controller.puzzle:
        return f"Goal: {controller.puzzle.goal}"
    if not controller.target:
        return ""
    margin = format_margin(controller.target.margin)
    return f"Par {margin}" if controller.target.day else f"Beat {margin}"


def format_details(controller: GameController, view: View, speed: int) -> str:
    """Return the header bar's details: trick count, run mode, game type and house rules."""
    is_practice = controller.is_practice
    if controller.shared_status:
        speed = controller.shared_status.speed
        is_practice = controller.shared_status.is_practice
    parts = [f"Trick {view.tricks}"]
    if controller.is_loading:
        parts.append("resuming")
    elif controller.run_mode is RunMode.AUTOPLAY:
        parts.append(f"auto {format_speed(speed)}")
    elif controller.run_mode:
        parts.append("finishing" if controller.run_mode is RunMode.TO_END else "to the next war")
    is_challenge = controller.target and not controller.target.day
    if is_practice and not (controller.puzzle or is_challenge):
        parts.append("practice")
    if controller.is_hinted:
        parts.append("hinted")
    parts += _format_game_labels(controller, view)
    parts += [rule for rule in format_changed_rules(view.rules) if not rule.startswith("level")]
    return " · ".join(parts)


def _format_game_labels(controller: GameController, view: View) -> list[str]:
    if controller.shared_status:
        return [f"table {controller.shared_status.table_name}"]
    if controller.puzzle:
        return [f"puzzle {controller.puzzle.number}"]
    if "level" not in view.features.rule_names:
        return []
    dealer_label = f"{view.rules.level} dealer"
    if not controller.target:
        return [dealer_label]
    day = controller.target.day
    return [f"daily {day.day} {day:%b}" if day else "challenge", dealer_label]


def format_placeholder_messages(controller: GameController, view: View) -> tuple[StyledText, ...]:
    """Return the messages that replace the cards until play can start, or () once it can."""
    if controller.shared_status and not controller.has_opponent and not view.end:
        return multiplayer_text.format_invitation(controller.shared_status)
    return ()


def format_welcome_messages(
    controller: GameController, view: View, standing: PlayerStanding, is_hosted: bool
) -> tuple[StyledText, ...]:
    """Return the messages that the trick log shows before the first trick."""
    if view.tricks or controller.is_loading:
        return ()
    summary = StyledText(view.features.summary, "faint")
    if controller.shared_status:
        return (summary,)
    if view.features.has_coach:
        messages = [StyledText(_format_duel_objective(controller, view, standing.ladder), "gold")]
    else:
        messages = [StyledText("Press space to play.", "gold")]
    if view.rules.mode not in standing.played_modes:
        messages.append(summary)
    if standing.rating:
        messages.append(StyledText(standing.format_welcome(controller.target)))
    if not (view.features.has_coach or Mode.DUEL in standing.played_modes):
        messages.append(StyledText(_HOSTED_GAMES_TIP if is_hosted else _LOCAL_GAMES_TIP, "faint"))
    return tuple(messages)


def _format_duel_objective(controller: GameController, view: View, ladder: LadderProgress) -> str:
    target = controller.target
    if target and not target.day:
        return "Beat your friend's margin on this very deal."
    if target and controller.is_practice:
        return "This try is practice. Only a first try, on its day, counts."
    if target:
        return f"Your first try counts. Par is to win by {target.margin} cards."
    level = view.rules.level
    description = f"{level.capitalize()}: {LEVEL_DESCRIPTIONS[level]}"
    if controller.is_practice or level not in LADDER or ladder.is_beaten(level):
        return description
    return f"{description} Win {ladder.format_goal(level)}."


def format_status(
    controller: GameController, view: View, hint: Hint | None, knows_duel: bool
) -> list[StyledText]:
    """Return the status line's messages. `knows_duel` suppresses the beginner's tips."""
    if controller.shared_status:
        return multiplayer_text.format_status(
            view, controller.names, controller.shared_status, controller.run_mode
        )
    if hint:
        lines = format_hint(hint, format_card_label), format_explanation(hint.explanation)
        return [StyledText(line, "gold") for line in lines if line]
    if view.end and not controller.puzzle:
        result = controller.names.format_result(view.end.winner)
        return [StyledText(f"{result} {format_end_reason(view.end, view.score, controller.names)}")]
    if controller.puzzle and view.plays == controller.puzzle.record.plays:
        return [StyledText(f"Only one choice can {controller.puzzle.goal} the game.", "gold")]
    if knows_duel or view.end or controller.is_loading or not view.features.has_choices:
        return []
    if view.limbo:
        return [StyledText(_WAR_TIP)]
    return [StyledText(_LEAD_TIP if view.legal and not view.led else _ANSWER_TIP)]


def format_hint_confirmation(controller: GameController) -> str:
    """Return the confirmation prompt for a hint, or "" if a win is already unranked."""
    if controller.is_practice or controller.is_hinted:
        return ""
    consequence = "and your result will say so" if controller.target else "though a loss still will"
    return f"After a hint, a win in this game will not count, {consequence}. Take a hint?"
