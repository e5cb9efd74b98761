"""Parsing of the cards in a game file, and their resolution into hands and plays."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from peace_tui.engine import Card, Deal, Game, Pair, Rules, Side, Suit
from peace_tui.engine.cards import ACE, FACES, format_cards
from peace_tui.engine.games import get_features
from peace_tui.errors import InputError
from peace_tui.files import notation
from peace_tui.files.source import SourceFile

_LOW_ACE_RANK = 1
_TOO_MANY_RANKS_MESSAGE = f"needs a deck of more than {len(FACES)} ranks"
_NUMBERING_HINT = "number them 2 to 14, or 1 to 13 with 'ace: low'"
# Matches (rank, suit number) pairs, which would otherwise parse as twice as many ranks.
_NUMBERED_SUITS_PATTERN = re.compile(r"(?:[(\[] ?\w{1,2}, ?[0-4] ?[)\]][, ]{0,2}){2}")


class CardReference(NamedTuple):
    """A card as written in a file. `suit` is None if only the rank was given."""

    line_number: int
    text: str
    rank: int
    suit: Suit | None

    def make_error(self, source: SourceFile, message: str) -> InputError:
        return source.make_error(
            f"{source.quote(self.line_number, self.text)} {message}", self.line_number
        )


def tokenize_hand(text: str) -> Iterator[notation.CardToken | str]:
    """Tokenize a list of cards, ignoring a leading bullet, "and" and a trailing period."""
    return notation.tokenize_card_list(text.removeprefix("- ").rstrip(".").replace(" and ", ", "))


def parse_card_references(
    source: SourceFile, line_number: int, text: str
) -> Iterator[CardReference]:
    """Yield the cards in `text`. Raises InputError at the first token that is not a card."""
    match = _NUMBERED_SUITS_PATTERN.search(text)
    if match:
        raise source.make_error(
            f"{source.quote(line_number, match[0].rstrip(', '))} seems to number its suits; "
            "write them as C, D, H and S",
            line_number,
        )
    for token in tokenize_hand(text):
        if isinstance(token, str):
            raise source.make_error(
                f"{source.quote(line_number, token)} {_describe_invalid_card(token)}", line_number
            )
        yield CardReference(line_number, token.text, token.rank, token.suit)


def _describe_invalid_card(word: str) -> str:
    if word.lower() == "of":
        return "should stand between a rank and a suit, as in Ten of Hearts"
    if not re.fullmatch("[0-9]{1,3}", word):
        return "is not a card; write face then suit, as in QC or 10H"
    if int(word) > ACE:
        return f"{_TOO_MANY_RANKS_MESSAGE}; {_NUMBERING_HINT}"
    return f"is not a rank; {_NUMBERING_HINT}"


def _get_candidate_cards(rank: int, suit: Suit | None) -> list[Card]:
    """Return the cards of `rank` in `suit`, or in all suits in ascending order if it is None."""
    if rank == _LOW_ACE_RANK:
        rank = ACE
    if suit is not None:
        return [Card(rank, suit)]
    return [Card(rank, candidate_suit) for candidate_suit in Suit]


def parse_card_in_hand(
    text: str, hand: Sequence[Card], allow_rank_only: bool = True
) -> Card | None:
    """Return the card in `hand` that `text` names, or None. A bare rank picks the lowest suit."""
    match list(tokenize_hand(text)):
        case [notation.CardToken(rank=rank, suit=suit)] if allow_rank_only or suit is not None:
            return _find_card_in_hand(rank, suit, hand)
    return None


def _find_card_in_hand(rank: int, suit: Suit | None, hand: Sequence[Card]) -> Card | None:
    for card in _get_candidate_cards(rank, suit):
        if card in hand:
            return card
    return None


def resolve_hands(
    source: SourceFile, references: Pair[list[CardReference]], rules: Rules, is_ace_explicit: bool
) -> Pair[tuple[Card, ...]]:
    """Validate the hands, and assign an unused suit to each card that has only a rank."""
    features = get_features(rules.mode)
    all_references = [*references.player, *references.dealer]
    _validate_low_aces(source, all_references, is_ace_explicit)
    # Resolve cards with suits first, so that a bare rank never takes the suit of a later card.
    resolution_order = sorted(
        range(len(all_references)),
        key=lambda index: (all_references[index].suit is None, all_references[index].line_number),
    )
    line_numbers_by_card: dict[Card, int] = {}
    cards_by_index: dict[int, Card] = {}
    for index in resolution_order:
        reference = all_references[index]
        if reference.suit is None and not features.has_wars:
            message = f"has no suit, which {features.title} needs; for War, add 'mode: war'"
            raise reference.make_error(source, message)
        cards_by_index[index] = _find_unused_card(source, reference, line_numbers_by_card)
        line_numbers_by_card[cards_by_index[index]] = reference.line_number
    cards = tuple(cards_by_index[index] for index in range(len(all_references)))
    hands = Pair(cards[: len(references.player)], cards[len(references.player) :])
    if features.has_win_piles and len(hands.player) != len(hands.dealer):
        sizes_text = " and ".join(f"the {side} has {len(hands.of(side))}" for side in Side)
        raise source.make_error(
            f"{features.title} needs equal hands, but {sizes_text}; for War, add 'mode: war'",
            references.dealer[0].line_number,
        )
    return hands


def _find_unused_card(
    source: SourceFile, reference: CardReference, line_numbers_by_card: dict[Card, int]
) -> Card:
    """Return the first card that matches `reference` and is not in `line_numbers_by_card`."""
    candidates = _get_candidate_cards(reference.rank, reference.suit)
    for candidate in candidates:
        if candidate not in line_numbers_by_card:
            return candidate
    if reference.suit is None:
        raise reference.make_error(
            source, "is dealt five times, which needs a deck of more than 4 suits"
        )
    raise reference.make_error(
        source, f"is dealt twice; it is first on line {line_numbers_by_card[candidates[0]]}"
    )


def _validate_low_aces(
    source: SourceFile, references: list[CardReference], is_ace_explicit: bool
) -> None:
    """Reject rank 1 if rank 14 also appears, or if the `ace` rule was not specified."""
    low_aces = [reference for reference in references if reference.rank == _LOW_ACE_RANK]
    if not low_aces:
        return
    first_low_ace = low_aces[0]
    if any(str(ACE) in reference.text for reference in references):
        raise first_low_ace.make_error(
            source, f"together with {ACE} {_TOO_MANY_RANKS_MESSAGE}; {_NUMBERING_HINT}"
        )
    if not is_ace_explicit:
        raise first_low_ace.make_error(
            source,
            "is an ace, and ambiguous: add 'ace: low' if it is the lowest card, "
            "or 'ace: high' if it beats the king",
        )


def resolve_plays(
    source: SourceFile, references: list[CardReference], deal: Deal
) -> tuple[Card, ...]:
    """Validate the plays by replaying them on `deal`. A bare rank picks the lowest suit in hand."""
    game = Game(deal)
    for play_number, reference in enumerate(references, 1):
        if not game.turn:
            raise reference.make_error(
                source, f"is play {play_number}, but the game ends with play {play_number - 1}"
            )
        hand = game.view(game.turn).legal
        card = _find_card_in_hand(reference.rank, reference.suit, hand)
        if not card:
            raise reference.make_error(
                source,
                f"is play {play_number}, in trick {game.tricks + 1}, but is not in the "
                f"{game.turn}'s hand, which is {format_cards(hand)}",
            )
        game.move(card)
    return game.plays
