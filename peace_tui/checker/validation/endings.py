"""Checks on a round's ending that Peace and War share."""

from peace_tui.checker.transcript import ReportedWinner, Topic
from peace_tui.checker.validation.findings import OFF_BY_N_TOLERANCE, Fault, RoundValidation
from peace_tui.engine import Side


def check_game_result(
    validation: RoundValidation, allowed_winners: list[Side | None], reason: str
) -> None:
    """Check the reported champion and loser.

    The first of `allowed_winners` is the expected one, for which `reason` is the explanation.
    """
    parsed_round = validation.parsed_round
    champion = parsed_round.champion
    opponent = parsed_round.opponent_of_loser
    if parsed_round.is_loser_out_of_cards and not validation.candidate.has_wars:
        opponent = None  # in Peace, the winner runs out of cards too
    topic = Topic.CHAMPION if allowed_winners[0] else Topic.DRAW
    if not (champion or opponent) and topic in validation.transcript.coverage.required_topics:
        subject = f"{topic}, since no line that says so matches the format"
        validation.findings.add_inconclusive(parsed_round.last_line, subject)
    if champion and not _check_winner(validation, champion, allowed_winners, reason):
        return
    if not opponent or not opponent.side:
        return
    if champion and not champion.side and validation.candidate.has_wars:
        # Under `--short draw`, one side runs out of cards and yet the game is a tie.
        has_no_cards = validation.last_state.deck_sizes.of(opponent.side.other) == 0
        allowed_winners = [opponent.side] if has_no_cards else [None]
    elif champion:
        allowed_winners = [champion.side]
    _check_winner(validation, opponent, allowed_winners, reason)


def _check_winner(
    validation: RoundValidation,
    reported_winner: ReportedWinner,
    allowed_winners: list[Side | None],
    reason: str,
) -> bool:
    """Return whether `reported_winner` is allowed, and add a finding if it is not."""
    if reported_winner.side in allowed_winners:
        validation.findings.confirmed_count += 1
        return True
    file_says = _format_game_result(validation, reported_winner.side)
    if reported_winner is validation.parsed_round.opponent_of_loser and reported_winner.side:
        file_says = f"{validation.transcript.format_side(reported_winner.side.other)} loses"
    rules_say = _format_game_result(validation, allowed_winners[0]) + reason
    fault = Fault("wrong-verdict", reported_winner.line, None, file_says, rules_say)
    validation.findings.add_fault(fault, not validation.last_state.is_uncertain, Topic.CHAMPION)
    return False


def _format_game_result(validation: RoundValidation, winner: Side | None) -> str:
    if winner:
        return f"{validation.transcript.format_side(winner)} wins the game"
    return "the game is a tie"


def add_extra_trick_fault(validation: RoundValidation, rules_say: str, is_proved: bool) -> None:
    """Report a trick after the end. Many extra tricks may be an unannounced new game."""
    played_count = len(validation.states)
    extra_count = len(validation.tricks) - played_count
    line = validation.tricks[played_count].line
    fault = Fault("extra-trick", line, played_count + 1, "another trick", rules_say)
    is_proved = is_proved and extra_count <= OFF_BY_N_TOLERANCE
    validation.findings.add_fault(fault, is_proved, "whether a new game starts here")
