"""Builds the game-over summary: the result, the turning point and the next game to offer."""

from dataclasses import replace
from operator import attrgetter

from peace_tui.engine import End, Reason
from peace_tui.engine.dealers.advice import Mistake
from peace_tui.engine.events import NON_TERMINATION_REASONS
from peace_tui.engine.record import Record
from peace_tui.engine.review import find_turning_point
from peace_tui.engine.rules import LADDER
from peace_tui.formatting import coaching
from peace_tui.formatting.phrases import format_end_reason, pluralize
from peace_tui.formatting.share_text import format_margin, format_par_comparison
from peace_tui.play import skill_stats
from peace_tui.play.game_requests import DailyRequest, PuzzleRequest, RematchRequest
from peace_tui.play.progress import format_next_deal_countdown
from peace_tui.play.replay import Replay
from peace_tui.play.skill_stats import SkillReport
from peace_tui.play.user_session import UserSession
from peace_tui.store.models import StoredGame, TargetScore
from peace_tui.ui.art.cards import format_card_label
from peace_tui.ui.dialogs.game_over_page import GameOverSummary
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.replay_widgets import ResultText

_EMPTY_REPORT = SkillReport("", "", [])
# Its blank score text reserves a row, so that the dialog rarely resizes when the report arrives.
_PENDING_REPORT = SkillReport(" ", "", [])


async def build_skill_report(replay: Replay, session: UserSession) -> SkillReport:
    """Analyze the user's choices in `replay`, excluding a puzzle's preset plays."""
    if replay.puzzle:
        preset_record = replay.puzzle.record
        game = StoredGame(Record(preset_record.deal, replay.timeline.current_view.plays))
        return await skill_stats.build_skill_report(
            game, session, preset_play_count=len(preset_record.plays)
        )
    assert replay.game
    return await skill_stats.build_skill_report(replay.game, session)


def build_game_over_summary(
    replay: Replay, session: UserSession, report: SkillReport | None = None
) -> GameOverSummary | None:
    """Return the summary of `replay`, or None if it is unfinished or the user is a spectator.

    For a reviewable game, the key moment is left blank until `report` is supplied.
    """
    end = replay.timeline.end
    if not (end and replay.names.viewer_side):
        return None
    is_report_pending = report is None and replay.is_reviewable
    report = report or (_PENDING_REPORT if is_report_pending else _EMPTY_REPORT)
    key_moment = "" if is_report_pending else _format_key_moment(replay, end, report.mistakes)
    summary = GameOverSummary(
        _build_result_text(replay, end),
        (StyledText(key_moment),),
        next_request=replay.timeline.initial_view.rules,
        mistakes=None if is_report_pending else tuple(report.mistakes),
    )
    game = replay.game
    if replay.puzzle:
        return _build_puzzle_summary(summary, replay, session)
    if replay.is_shared_game:
        summary = replace(summary, next_request=RematchRequest(), next_label="Rematch")
        unranked_reason = _format_unranked_reason(game, end) if game else ""
        return _append_messages(
            summary, "", report.score_text, unranked_reason or report.habit_text
        )
    if not game:
        return summary
    if not game.has_choices:
        return _append_messages(summary, _format_unranked_reason(game, end))
    if game.target and game.target.day:
        return _build_daily_summary(summary, replay, game, report, session)
    if game.target:
        return _build_challenge_summary(summary, replay, game, game.target, report)
    summary = replace(summary, same_deal_request=Record(game.record.deal))
    return _build_duel_summary(summary, game, end, report, session)


def _build_result_text(replay: Replay, end: End) -> ResultText:
    viewer_side = replay.names.viewer_side
    assert viewer_side
    own_score, opponent_score = replay.timeline.current_view.score.order_from(viewer_side)
    score_text = f"{own_score} to {opponent_score}"
    if end.reason is not Reason.MOST_CARDS:  # the score did not decide the result
        score_text = f"after {pluralize(end.tricks, 'trick')}"
    if end.reason in NON_TERMINATION_REASONS:
        return ResultText("No winner", score_text, "faint")
    if end.winner is None:
        return ResultText("A tie", score_text, "faint")
    if end.winner is viewer_side:
        return ResultText("You win!", score_text, "gold", is_success=True)
    return ResultText("You lose", score_text, "dealer")


def _format_key_moment(replay: Replay, end: End, mistakes: list[Mistake]) -> str:
    turning_point = find_turning_point(replay.timeline, mistakes)
    if turning_point and not replay.end_reason_text:
        return coaching.format_turning_point(turning_point, replay.names, format_card_label)
    score = replay.timeline.current_view.score
    return replay.end_reason_text or format_end_reason(end, score, replay.names)


def _append_messages(
    summary: GameOverSummary, primary_text: str, *secondary_texts: str
) -> GameOverSummary:
    """Return `summary` with a highlighted line and faint lines appended. Empty text is skipped."""
    messages = [StyledText(primary_text, "gold")] if primary_text else []
    messages += [StyledText(text, "faint") for text in secondary_texts if text]
    return replace(summary, messages=(*summary.messages, *messages))


def _build_puzzle_summary(
    summary: GameOverSummary, replay: Replay, session: UserSession
) -> GameOverSummary:
    puzzle = replay.puzzle
    assert puzzle
    timeline = replay.timeline
    retry_request = PuzzleRequest(puzzle.number)
    if not puzzle.is_solved_by(timeline.get_player_margin(timeline.last_trick_number)):
        # Do not reveal the solution card.
        mistake = next(filter(attrgetter("has_changed_result"), summary.mistakes or ()), None)
        key_moment = ""
        if mistake:
            card_label = format_card_label(mistake.played_card)
            key_moment = (
                f"After your {card_label} at trick {mistake.trick_number}, "
                f"the {puzzle.goal} was gone."
            )
        return replace(
            summary,
            result=ResultText("Not yet", summary.result.score, "dealer"),
            messages=(
                StyledText(key_moment),
                StyledText(f"There is a way to {puzzle.goal}.", "gold"),
            ),
            next_request=retry_request,
            next_label="Try again",
            same_deal_request=retry_request,
        )
    solution_trick = timeline.get_view_after(puzzle.record.tricks + 1).trick
    assert solution_trick
    card_label = format_card_label(solution_trick.cards.player)
    key_moment = f"Your {card_label} at trick {solution_trick.number} was the key."
    solved_count = len(session.history.get_solved_puzzles())
    first_attempt_count = len(session.history.get_first_attempt_puzzles())
    totals_text = (
        f"{pluralize(solved_count, 'puzzle')} so far, {first_attempt_count:,} at the first try."
    )
    return replace(
        summary,
        result=ResultText("Solved!", summary.result.score, "gold", is_success=True),
        messages=(StyledText(key_moment), StyledText(totals_text, "gold")),
        next_request=PuzzleRequest(session.progress.get_next_puzzle_number(puzzle.number)),
        next_label="Next puzzle",
        same_deal_request=retry_request,
    )


def _build_daily_summary(
    summary: GameOverSummary,
    replay: Replay,
    game: StoredGame,
    report: SkillReport,
    session: UserSession,
) -> GameOverSummary:
    assert game.target
    assert replay.timeline.end
    par = game.target.margin
    margin = replay.timeline.get_player_margin(replay.timeline.last_trick_number)
    score_text = (
        f"{summary.result.score} · par {format_margin(par)}, {format_par_comparison(margin, par)}"
    )
    streak = session.progress.get_daily_streak()
    streak_text = f"{pluralize(streak, 'day')} in a row. " if streak else ""
    status_text = (
        _format_unranked_reason(game, replay.timeline.end)
        or f"{streak_text}{format_next_deal_countdown()}."
    )
    practice_request = DailyRequest(game.day, is_practice=True)
    summary = replace(
        summary,
        result=summary.result._replace(score=score_text),
        next_request=practice_request,
        next_label="Practise",
        same_deal_request=practice_request,
        has_share_button=True,
        has_grid=True,
    )
    return _append_messages(summary, report.rating_text, report.score_text, status_text)


def _build_challenge_summary(
    summary: GameOverSummary,
    replay: Replay,
    game: StoredGame,
    target: TargetScore,
    report: SkillReport,
) -> GameOverSummary:
    margin = replay.timeline.get_player_margin(replay.timeline.last_trick_number)
    own_margin = format_margin(margin)
    friend_margin = format_margin(target.margin)
    if margin == target.margin:
        comparison = f"You and your friend are level, at {own_margin}."
    elif margin > target.margin:
        comparison = f"You did better: {own_margin} to your friend's {friend_margin}."
    else:
        comparison = f"Your friend did better: {friend_margin} to your {own_margin}."
    retry_request = StoredGame(Record(game.record.deal), is_practice=True, target=target)
    summary = replace(
        summary,
        next_request=retry_request,
        next_label="Try again",
        same_deal_request=retry_request,
        has_share_button=True,
    )
    return _append_messages(summary, comparison, report.score_text)


def _build_duel_summary(
    summary: GameOverSummary, game: StoredGame, end: End, report: SkillReport, session: UserSession
) -> GameOverSummary:
    rules = game.record.deal.rules
    ladder_text = ""
    if game.is_ranked and rules.level in LADDER:
        ladder = session.progress.get_ladder()
        level = max(rules.level, ladder.current_level, key=LADDER.index)
        if level is not rules.level:
            next_rules = replace(rules, level=level)
            summary = replace(summary, next_request=next_rules, next_label=f"Play {level}")
        if game.is_counted_in_totals(end.winner) and session.progress.is_latest_duel(game):
            ladder_text = ladder.format_result(rules.level, has_won=end.winner is game.seat)
    progress_text = " · ".join(filter(None, (report.rating_text, ladder_text)))
    unranked_reason = _format_unranked_reason(game, end) if end.winner is game.seat else ""
    return _append_messages(
        summary, progress_text, report.score_text, unranked_reason or report.habit_text
    )


def _format_unranked_reason(game: StoredGame, end: End) -> str:
    """Explain why `game` is excluded from the totals, or return "" if it is included."""
    if game.is_counted_in_totals(end.winner):
        return ""
    if not game.is_practice:
        return "You took a hint, so this win does not count."
    if game.day:
        return "Practice: only a first try, on its day, counts."
    if game.has_choices:
        return "Practice, so not counted."
    return "Played before, so not counted again."
