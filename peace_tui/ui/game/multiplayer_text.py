"""Status text for a shared table, and the conditions that ring the terminal bell."""

from peace_tui.engine import Pair, Side, View
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.play.controller import EMPTY_TABLE_TTL_HOURS, LOW_CLOCK_SECONDS, SharedStatus
from peace_tui.play.scheduling import RunMode, format_speed
from peace_tui.ui.widgets.footer import StyledText

# After waiting this long for a turn, the user may no longer be watching the terminal.
MIN_BELL_WAIT_SECONDS = 10
_RUN_MODE_LABELS = {
    RunMode.AUTOPLAY: "autoplay",
    RunMode.TO_WAR: "the next war",
    RunMode.TO_END: "the finish",
}
_RUN_MODE_KEYS = {RunMode.AUTOPLAY: "a", RunMode.TO_WAR: "w", RunMode.TO_END: "f"}


def is_in_progress(view: View) -> bool:
    return bool(view.tricks or view.led) and not view.end


def get_seat_badges(status: SharedStatus | None) -> Pair[str]:
    badges = dict.fromkeys(Side, "")
    for side in Side:
        if status and status.is_away.of(side):
            badges[side] = "away"
        elif status and status.is_ready.of(side):
            badges[side] = "ready"
    return Pair(*badges.values())


def format_invitation(status: SharedStatus) -> tuple[StyledText, ...]:
    heading = StyledText(f"Table {status.table_name}", "gold")
    occupied_flags = [status.is_seated.of(side) or status.is_away.of(side) for side in Side]
    if all(occupied_flags):
        away_text = "Whoever opened it has stepped away. The game begins when they are back."
        return heading, StyledText(away_text)
    prompt = StyledText("Waiting for a friend. Send them this:")
    return heading, prompt, StyledText(status.invitation_command, "player")


# Status line


def format_status(
    view: View, names: PlayerNames, status: SharedStatus, run_mode: RunMode | None
) -> list[StyledText]:
    parts = [format_table_state(view, names, status, run_mode)]
    if view.end and _format_absent_player(view, names, status):
        parts.insert(0, names.format_result(view.end.winner))
    if any(status.win_counts):
        own_side = view.seat or Side.PLAYER
        win_counts = [
            f"{names.display_names.of(side)} {status.win_counts.of(side)}"
            for side in (own_side, own_side.other)
        ]
        parts.append(f"Games: {', '.join(win_counts)}")
    is_only_spectator = not view.seat and status.spectator_count == 1
    if status.spectator_count and not is_only_spectator:
        parts.append(f"{status.spectator_count} watching")
    messages = [
        StyledText(
            " · ".join(parts), "gold" if _format_clock_warning(view, names, status) else "text"
        )
    ]
    # Always show a guest's seat code, so that it is still on screen after a dropped connection.
    if status.seat_code and not view.end:
        messages.append(
            StyledText(f"Way back: {view.rules.mode} --seat {status.seat_code}", "faint")
        )
    return messages


def format_table_state(
    view: View, names: PlayerNames, status: SharedStatus, run_mode: RunMode | None
) -> str:
    """Describe what the table is waiting for, or the game's result."""
    if not status.can_save:
        return "The server cannot save. The game waits until it can"
    warning = _format_clock_warning(view, names, status) or _format_absent_player(
        view, names, status
    )
    if warning:
        return warning
    if not all(status.is_seated):
        return "Waiting for a friend"
    if view.end:
        return _format_game_over_state(view, names, status)
    if not view.seat:
        return "You are watching"
    opponent_name = names.display_names.of(view.seat.other)
    if view.turn:
        return "Your turn" if view.legal else f"Waiting for {opponent_name}"
    if run_mode:
        return "Playing on. Press esc to stop"
    opponent_request = status.requested_run_modes.of(view.seat.other)
    if opponent_request:
        return (
            f"Press {_RUN_MODE_KEYS[opponent_request]} to agree: "
            f"{opponent_name} asks for {_RUN_MODE_LABELS[opponent_request]}"
        )
    own_request = status.requested_run_modes.of(view.seat)
    if own_request:
        return f"You asked for {_RUN_MODE_LABELS[own_request]}. Press esc to take it back"
    if status.is_ready.of(view.seat.other):
        return f"{opponent_name} is ready: press space"
    return (
        f"Waiting for {opponent_name}"
        if status.is_ready.of(view.seat)
        else "Both press space for a trick"
    )


def _format_game_over_state(view: View, names: PlayerNames, status: SharedStatus) -> str:
    assert view.end
    if view.seat and status.has_offered_rematch.of(view.seat.other):
        return f"{names.display_names.of(view.seat.other)} wants a rematch: press y"
    if view.seat and status.has_offered_rematch.of(view.seat):
        return "You asked for a rematch. Press esc to take it back"
    return names.format_result(view.end.winner)


def _format_clock_warning(view: View, names: PlayerNames, status: SharedStatus) -> str:
    """Return a warning if a clock is low, overdue or running for an away player, or else ""."""
    seat = view.seat
    if view.end or not seat:
        return ""
    opponent_name = names.display_names.of(seat.other)
    if status.can_claim.of(seat):
        return f"Press k to claim the win, or wait. {opponent_name} is out of time"
    if status.can_claim.of(seat.other):
        return f"Your time has run out. {opponent_name} may claim the win until you move"
    side = status.clock_side
    if not side:
        return ""
    remaining_seconds = status.clock_seconds.of(side)
    if not (status.is_overdue or status.is_away.of(side) or remaining_seconds <= LOW_CLOCK_SECONDS):
        return ""
    remaining_time = _format_clock_time(remaining_seconds)
    if side is seat:
        return f"Your move: {opponent_name} is waiting. You have {remaining_time}"
    opponent_state = (
        f"{opponent_name} is away" if status.is_away.of(side) else f"Waiting for {opponent_name}"
    )
    return f"{opponent_state}, with {remaining_time} left"


def _format_absent_player(view: View, names: PlayerNames, status: SharedStatus) -> str:
    for side in Side:
        name = names.display_names.of(side)
        if side is view.seat:
            continue
        if status.has_left.of(side):
            return f"{name} has left, and the seat is free"
        if not status.is_away.of(side):
            continue
        if view.seat is None and status.is_guest and view.features.has_choices and not view.end:
            return f"{name} is away. If the seat is yours, connect with its --seat code"
        if view.legal and status.is_seated.of(side):
            return f"{name} is away, and it is your turn"
        return f"{name} is away"
    return ""


def _format_clock_time(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


def format_change_notice(previous_status: SharedStatus | None, status: SharedStatus) -> str:
    """Describe a change that the status line does not show, or return "" if there is none."""
    if status.seat_code and not (previous_status and previous_status.seat_code):
        return f"If your link drops, come back with: {_format_rejoin_command(status)}"
    if (
        previous_status
        and previous_status.table_name == status.table_name
        and previous_status.speed != status.speed
    ):
        return f"Autoplay's speed at this table is now {format_speed(status.speed)}."
    return ""


class BellTrigger:
    """Detects when an opponent arrives, a long wait ends, or the user's move becomes overdue."""

    def __init__(self) -> None:
        self._was_alone = False
        self._was_overdue = False
        self._wait_start_time: float | None = None

    def update(self, view: View, status: SharedStatus, now: float) -> bool:
        """Record the state at monotonic time `now`, and return whether to ring the bell."""
        seat = view.seat
        if not seat:
            return False
        is_alone = not all(status.is_seated) or any(status.is_away)
        is_overdue = status.is_overdue and status.clock_side is seat
        is_waiting = view.turn is seat.other or status.is_ready.of(seat)
        wait_start_time = now if self._wait_start_time is None else self._wait_start_time
        has_opponent_arrived = self._was_alone and not is_alone
        has_become_overdue = is_overdue and not self._was_overdue
        has_long_wait_ended = not is_waiting and now - wait_start_time >= MIN_BELL_WAIT_SECONDS
        self._was_alone = is_alone
        self._was_overdue = is_overdue
        self._wait_start_time = wait_start_time if is_waiting else None
        return has_opponent_arrived or has_become_overdue or has_long_wait_ended


# Leaving a table


def format_absence_warning(view: View, names: PlayerNames, status: SharedStatus) -> str:
    """Describe the effect of leaving a game in progress while keeping the seat."""
    assert view.seat
    opponent_side = view.seat.other
    if status.is_away.of(opponent_side) or status.has_left.of(opponent_side):
        return (
            f"The game is kept for up to {EMPTY_TABLE_TTL_HOURS} hours "
            "while nobody is at the table."
        )
    remaining_time = _format_clock_time(status.clock_seconds.of(view.seat))
    opponent_name = names.display_names.of(opponent_side)
    return f"Your clock has {remaining_time} left, and runs while {opponent_name} waits for you."


def format_seat_status(view: View, names: PlayerNames, status: SharedStatus) -> str:
    """Describe, for the exit message, what happens to the user's seat in an unfinished game."""
    if not view.seat:
        return "You were watching."
    if is_in_progress(view):
        warning = format_absence_warning(view, names, status)
        if status.seat_code:
            return f"{warning} To play on:\n{_format_rejoin_command(status)}"
        if status.is_guest:
            return "Your seat is free for whoever comes next."
        return f"Your seat is kept. {warning}"
    has_opponent = status.is_seated.of(view.seat.other) or status.is_away.of(view.seat.other)
    if has_opponent and status.seat_code:
        return f"No card has been played. To sit down again:\n{_format_rejoin_command(status)}"
    if has_opponent or status.is_guest:
        return "No card has been played."
    return (
        f"Your invitation to {status.table_name} stays open "
        f"for up to {EMPTY_TABLE_TTL_HOURS} hours."
    )


def _format_rejoin_command(status: SharedStatus) -> str:
    return f"{status.invitation_command} --seat {status.seat_code}"
