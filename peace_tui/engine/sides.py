"""The two sides of a game, and a container with a value for each."""

from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

# Not a type parameter: mypy infers those as invariant on a NamedTuple, but `Pair` is covariant.
T_co = TypeVar("T_co", covariant=True)


class Side(StrEnum):
    """One of the two participants in a game."""

    PLAYER = "player"
    DEALER = "dealer"

    @property
    def other(self) -> Side:
        """The opposing side."""
        return Side.DEALER if self is Side.PLAYER else Side.PLAYER


class Pair(NamedTuple, Generic[T_co]):  # noqa: UP046
    """One value for each side."""

    player: T_co
    dealer: T_co

    def of(self, side: Side) -> T_co:
        """Return the value for `side`. Raises ValueError if `side` is not a `Side` or its value."""
        if side == Side.PLAYER:
            return self.player
        if side == Side.DEALER:
            return self.dealer
        raise ValueError(f"side must be one of {', '.join(Side)}, not {side!r}")

    def order_from(self, side: Side) -> Pair[T_co]:
        """Return the pair with the value for `side` first.

        The swap is its own inverse, so it also converts a pair that starts with the value for
        `side` to (player, dealer) order.
        """
        return self if side == Side.PLAYER else Pair(self.dealer, self.player)

    def with_value[U](self, side: Side, value: U) -> Pair[T_co | U]:
        """Return a copy in which the value for `side` is `value`."""
        if side == Side.PLAYER:
            return Pair(value, self.dealer)
        return Pair(self.player, value)


def get_side_with_more(counts: Pair[int]) -> Side | None:
    """Return the side with the higher count, or None if the counts are equal."""
    if counts.player == counts.dealer:
        return None
    return Side.PLAYER if counts.player > counts.dealer else Side.DEALER
