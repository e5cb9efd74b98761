"""Player names and result phrases that the TUI and `peace text` share."""

from typing import NamedTuple

from peace_tui.engine import End, Pair, Reason, Side, View

DEALER_NAME = "Dealer"
PLAY_AGAIN_PROMPT = "Play another round? (y/n)"


class PlayerNames(NamedTuple):
    """Each side's display name, and the user's own side (None for a spectator)."""

    viewer_side: Side | None = Side.PLAYER
    display_names: Pair[str] = Pair("You", DEALER_NAME)

    @classmethod
    def from_seat(cls, seat: Side, opponent: str = DEALER_NAME) -> PlayerNames:
        return cls(seat, Pair("You", opponent).order_from(seat))

    def conjugate_verb(self, side: Side, verb: str) -> str:
        """Return the name of `side` followed by `verb`, e.g. "You win" or "Dealer wins"."""
        suffix = "" if side is self.viewer_side else "s"
        return f"{self.display_names.of(side)} {verb}{suffix}"

    def format_name(self, side: Side, is_sentence_start: bool = False) -> str:
        """Return the name of `side` for use in a sentence, e.g. "you" or "the dealer".

        A user's name keeps its own capitalization.
        """
        name = self.display_names.of(side)
        if side is not self.viewer_side and name != DEALER_NAME:
            return name
        phrase = "you" if side is self.viewer_side else "the dealer"
        return phrase.capitalize() if is_sentence_start else phrase

    def format_result(self, winner: Side | None) -> str:
        return f"{self.conjugate_verb(winner, 'win')}!" if winner else "It's a tie!"


DEFAULT_NAMES = PlayerNames()
RESULT_MESSAGES = {winner: DEFAULT_NAMES.format_result(winner) for winner in (*Side, None)}


def pluralize(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, which is pluralized unless `count` is 1."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def format_score(view: View, names: PlayerNames) -> str:
    """Return both scores, the viewer's first, and the count of cards that are neither side's."""
    own_side = view.seat or Side.PLAYER
    parts = [
        f"{names.format_name(side)} {view.score.of(side)}" for side in (own_side, own_side.other)
    ]
    void_count = view.total_card_count - sum(view.score)
    is_played_out = view.end and view.end.reason is Reason.MOST_CARDS
    if view.limbo:
        parts.append(f"{view.limbo} in limbo")
    elif void_count and is_played_out:
        parts.append(f"{void_count} void")
    return ", ".join(parts)


def format_end_reason(end: End, score: Pair[int], names: PlayerNames = DEFAULT_NAMES) -> str:
    """Return a sentence that explains why the game ended."""
    match end.reason, end.winner:
        case Reason.MOST_CARDS, Side() as winner:
            return f"{names.format_name(winner, is_sentence_start=True)} won more cards."
        case Reason.MOST_CARDS, None:
            return "The win piles are equal."
        case Reason.RESIGNED, Side() as winner:
            return f"{names.format_name(winner.other, is_sentence_start=True)} resigned."
        case Reason.FORFEIT, Side() as winner:
            return f"{names.format_name(winner.other, is_sentence_start=True)} ran out of time."
        case Reason.LOOP, _:
            return f"An endless game: it repeats every {pluralize(end.period or 0, 'trick')}."
        case Reason.LIMIT, _:
            return f"Stopped at the limit of {pluralize(end.tricks, 'trick')}, still undecided."
    if score.player or score.dealer:
        loser = Side.DEALER if score.player else Side.PLAYER
        loser_name = names.format_name(loser, is_sentence_start=True)
        if end.reason is Reason.OUT_IN_WAR:
            return f"{loser_name} ran out of cards in the middle of a war."
        return f"{loser_name} ran out of cards."
    if end.winner is None:
        return "Both sides ran out of cards in the middle of a war."
    loser_name = names.format_name(end.winner.other)
    return f"Both ran out of cards in the middle of a war, {loser_name} first."
