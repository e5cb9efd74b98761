"""Messages shown when the user switches games or exits."""

from peace_tui.engine.events import RESIGNATION_REASONS
from peace_tui.engine.games import get_features
from peace_tui.formatting.phrases import format_end_reason, format_score
from peace_tui.play.controller import GameController
from peace_tui.play.game_requests import GameRequest
from peace_tui.play.user_session import UserSession
from peace_tui.ui.game import multiplayer_text


def format_confirmation(
    controller: GameController, session: UserSession, request: GameRequest
) -> str:
    """Return the question to confirm before opening `request`, or "" if none is needed."""
    sentences = []
    view = controller.view
    if controller.shared_status and view.seat and multiplayer_text.is_in_progress(view):
        warning = multiplayer_text.format_absence_warning(
            view, controller.names, controller.shared_status
        )
        sentences.append(f"Leave this table? t leads back. {warning}")
    game_to_resign = session.get_game_to_resign(request)
    abandoned_mode = session.get_mode_to_abandon(request)
    if game_to_resign:
        record = game_to_resign.record
        level = record.deal.rules.level
        sentences.append(f"Your Duel against {level} is at trick {record.tricks}.")
        sentences.append("To start another is to resign it, which counts as a loss. Resign?")
    elif abandoned_mode:
        title = get_features(abandoned_mode).title
        sentences.append(f"{title} is at trick {session.get_trick_count(abandoned_mode)}.")
        sentences.append("Leave that game for another?")
    return " ".join(sentences)


def format_reminder(previous: GameController, current: GameController, session: UserSession) -> str:
    """Return a notice that the `previous` game can be resumed, or "" if none is needed."""
    view = previous.view
    if previous is current or view.end or not view.seat:
        return ""
    if previous.shared_status:
        other_side = view.seat.other
        is_occupied = previous.shared_status.is_seated.of(
            other_side
        ) or previous.shared_status.is_away.of(other_side)
        if is_occupied or multiplayer_text.is_in_progress(view):
            return ""
        table_name = previous.shared_status.table_name
        return f"Your table {table_name} stays open. You will hear when a friend comes."
    if not current.view.features.has_choices:
        return ""
    if previous.is_active_ranked:
        return "Your unfinished Duel will wait for you: g leads back to it."
    day = previous.target.day if previous.target else None
    if not previous.is_practice and day == session.progress.get_day_to_play():
        return "The daily deal will wait for you: g leads back to it."
    return ""


def format_exit_message(controller: GameController, session: UserSession) -> str:
    return f"{_format_game_status(controller)} {_format_save_status(controller, session)}"


def _format_game_status(controller: GameController) -> str:
    view = controller.view
    title = view.features.title
    score = format_score(view, controller.names)
    if controller.puzzle:
        return f"You left off at puzzle {controller.puzzle.number}."
    if view.end:
        result = controller.names.format_result(view.end.winner)
        if view.end.reason in RESIGNATION_REASONS:
            result = f"{format_end_reason(view.end, view.score, controller.names)} {result}"
        return f"{title} is over: {score}. {result}"
    if controller.is_loading:
        return f"{title} was still being resumed."
    if not view.tricks:
        return f"{title} is at the deal."
    return f"{title} is at trick {view.tricks:,}: {score}."


def _format_save_status(controller: GameController, session: UserSession) -> str:
    """Describe what is saved, and report a failed write instead of claiming success."""
    view = controller.view
    if controller.shared_status and not (view.end and view.seat):
        return multiplayer_text.format_seat_status(view, controller.names, controller.shared_status)
    if not session.is_persistent:
        return "Nothing is kept of this visit."
    if session.write_queue.error_message:
        return f"Not saved: {session.write_queue.error_message}."
    return "Those that you solved are saved." if controller.puzzle else "Your game is saved."
