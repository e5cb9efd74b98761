"""The coach's text. Each explanation is parsed back, and verified against the actual game."""

import re
from itertools import permutations

import pytest
from hypothesis import given, settings

from peace_tui.engine import Card, Deal, Pair, Rules, Side
from peace_tui.engine.cards import PACK
from peace_tui.engine.dealers.advice import compute_hint, find_mistake
from peace_tui.engine.dealers.explanations import Explanation, ExplanationKind, explain_card
from peace_tui.engine.habits import Habit, HabitCost
from peace_tui.engine.record import Record
from peace_tui.formatting.coaching import (
    format_explanation,
    format_habit,
    format_hint,
    format_mistake,
    format_partial_skill_score,
    format_review_lines,
    format_skill_score,
    format_trend,
    serialize_mistake,
)
from peace_tui.formatting.phrases import PlayerNames
from tests.support.endgames import assert_lines_are_optimal, iter_turns, make_face_up_view
from tests.support.games import make_deal, parse_cards
from tests.support.strategies import duels

NUMBERS_BY_WORD = {
    "jack": 11,
    "queen": 12,
    "king": 13,
    "ace": 14,
    "no": 0,
    "the trick": 2,
}
PLACEHOLDER_REGEXES = {
    "RANK": r"(\d+|jack|queen|king|ace)",
    "COUNT": r"(\d+|no)",
    "PRIZE": r"(the trick|\d+(?= cards))(?: cards)?",
}
# Maps each sentence to a predicate on a `PositionFacts` and the numbers in the sentence.
CLAIMS = {
    "you have no other rank to play": lambda facts: len(set(facts.hand)) == 1,
    "your RANK is your lowest card that is sure to take PRIZE": lambda facts, advised, count: (
        advised == facts.card == min(rank for rank in facts.hand if rank > max(facts.unseen))
        and count == facts.pot
    ),
    "only your RANK cannot be beaten. it takes PRIZE unless it is tied": (
        lambda facts, advised, count: (
            max(facts.unseen) == max(facts.hand) == advised == facts.card and count == facts.pot
        )
    ),
    "your RANK is your best shot at PRIZE: COUNT unseen cards? beats? it": (
        lambda facts, advised, pot, count: (
            (advised, pot, count) == (facts.card, facts.pot, facts.count_threats(advised))
            and count == min(map(facts.count_threats, facts.hand))
            and pot > 2
        )
    ),
    "the RANK is your cheapest card that beats the RANK, and takes PRIZE": (
        lambda facts, advised, led, count: (
            advised == facts.card == min(rank for rank in facts.hand if rank > led)
            and (led, count) == (facts.led, facts.pot)
        )
    ),
    "your RANK gives away PRIZE, which your RANK would take": lambda facts, other, count, advised: (
        facts.played == other < facts.led < advised == facts.card and count == facts.pot
    ),
    "your RANK beats the RANK too, and keeps your RANK for later": (
        lambda facts, advised, led, other: facts.led == led < advised < other == facts.played
    ),
    "war puts COUNT cards at stake. you lead, and COUNT unseen cards? beats? your RANK": (
        lambda facts, pot, count, other: (
            facts.card == facts.led
            and pot == facts.get_war_pot()
            and count == facts.count_threats(other)
            and other in facts.remaining_ranks
        )
    ),
    "you cannot beat the RANK, but a war gives you another go at the cards": lambda facts, led: (
        led == facts.led == facts.card == max(facts.hand) and facts.remaining_ranks
    ),
    "if you declare war you must lead, and COUNT unseen cards? beats? even your RANK": (
        lambda facts, count, other: (
            facts.card != facts.led
            and other == facts.get_best_rank_after_war()
            and count == facts.count_threats(other) > 0
        )
    ),
    "giving up your RANK keeps your RANK, and makes the dealer lead again": (
        lambda facts, advised, other: (
            facts.card == advised < facts.led <= other and other in facts.remaining_ranks
        )
    ),
    "you cannot beat or tie the RANK, so give up your lowest card": lambda facts, led: (
        max(facts.hand) < led == facts.led and facts.card == min(facts.hand)
    ),
    "your RANK loses to the RANK too, so keep it and give up the RANK": (
        lambda facts, other, led, advised: (
            facts.card == advised < other == facts.played < led == facts.led
        )
    ),
}


class PositionFacts:
    """A position expressed in ranks, where a low ace is 1."""

    def __init__(self, game, card, played_card):
        view = game.view(game.turn)
        get_rank = view.rules.get_rank
        self.game = game
        self.advised_card = card
        self.is_ace_low = view.rules.ace == "low"
        self.card = get_rank(card)
        self.played = played_card and get_rank(played_card)
        self.hand = [get_rank(hand_card) for hand_card in view.hand]
        self.remaining_ranks = [get_rank(hand_card) for hand_card in view.hand if hand_card != card]
        self.led = view.led and get_rank(view.led)
        self.pot = view.limbo + 2
        self.unseen = [
            get_rank(pack_card) for pack_card in PACK if pack_card not in (*view.hand, *view.plays)
        ]

    def count_threats(self, rank):
        return sum(other > rank for other in self.unseen)

    def get_war_pot(self):
        game = Record(self.game.deal, (*self.game.plays, self.advised_card)).replay()
        return len(game.limbo) + 2  # The deciding trick adds two cards.

    def get_best_rank_after_war(self):
        remaining_ranks = self.hand.copy()
        remaining_ranks.remove(self.led)
        return max(remaining_ranks)


def is_claim_true(sentence, facts):
    """Return whether the claim that `sentence` makes holds for `facts`."""
    for claim, predicate in CLAIMS.items():
        pattern = re.sub(
            "|".join(PLACEHOLDER_REGEXES),
            lambda placeholder: PLACEHOLDER_REGEXES[placeholder[0]],
            claim,
        )
        match = re.fullmatch(pattern + r"\.", sentence.lower())
        if match:
            numbers_by_word = NUMBERS_BY_WORD | {"ace": 1} if facts.is_ace_low else NUMBERS_BY_WORD
            numbers = [word and int(numbers_by_word.get(word, word)) for word in match.groups()]
            return predicate(facts, *numbers)
    raise AssertionError(f"no entry in CLAIMS matches {sentence!r}")


def format_swapped_explanation(alternative_card, explanation, game):
    """Format `explanation` as if it advised `alternative_card`, with its own threat count."""
    other_card = (
        explanation.card if explanation.other_card == alternative_card else explanation.other_card
    )
    threat_count = explanation.threat_count
    if explanation.kind is ExplanationKind.BEST_CHANCE:
        facts = PositionFacts(game, alternative_card, None)
        threat_count = facts.count_threats(facts.card)
    if explanation.kind is ExplanationKind.WEAK_WAR:
        other_card = explanation.other_card
    return format_explanation(
        explanation._replace(
            card=alternative_card, other_card=other_card, threat_count=threat_count
        )
    )


def assert_estimate_is_accurate(game, explanation, played_card):
    sentence = format_explanation(explanation)
    assert is_claim_true(sentence, PositionFacts(game, explanation.card, played_card)), sentence
    view = game.view(game.turn)
    alternative_cards = [card for card in view.legal if card.rank != explanation.card.rank]
    if played_card:
        alternative_cards = [played_card]
    elif explanation.kind is ExplanationKind.WEAK_WAR:
        alternative_cards = [card for card in alternative_cards if card.rank == view.led.rank]
    elif explanation.kind is ExplanationKind.GIVES_UP_LEAD:
        alternative_cards = [explanation.other_card]
    for alternative_card in alternative_cards:
        assert not is_claim_true(
            format_swapped_explanation(alternative_card, explanation, game),
            PositionFacts(game, alternative_card, explanation.card),
        ), sentence


def iter_explanations(view):
    """Yield (explanation, played card) pairs for `view`.

    If the opponent's hand is hidden, cover every card that any estimator could advise.
    """
    hint = compute_hint(view)
    if hint.is_exact:
        yield hint.explanation, None
        mistakes = filter(None, (find_mistake(view, card) for card in view.legal))
        yield from ((mistake.explanation, mistake.played_card) for mistake in mistakes)
        return
    distinct_cards = {
        view.winner_with(card) if view.led else card.rank: card for card in view.legal[::-1]
    }
    for card in distinct_cards.values():
        for played_card in (
            None,
            *(other_card for other_card in view.legal if other_card.rank != card.rank),
        ):
            yield explain_card(view, card, played_card), played_card


def verify_explanations(deal, play_interval=1):
    """Verify the explanations of a game and yield their kinds.

    While the decks have cards, check only every `play_interval`-th play.
    """
    for game in iter_turns(deal):
        if any(game.decks) and len(game.plays) % play_interval:
            continue
        for explanation, played_card in iter_explanations(game.view(game.turn)):
            if explanation and explanation.lines:
                assert_lines_are_optimal(
                    game,
                    format_explanation(explanation),
                    filter(None, (explanation.card, played_card)),
                )
            elif explanation:
                assert_estimate_is_accurate(game, explanation, played_card)
            assert len(format_explanation(explanation)) <= 76
            yield explanation and explanation.kind


@settings(max_examples=25)
@given(duels)
def test_explanation_is_true_for_advised_card_and_false_for_alternative(deal):
    assert list(verify_explanations(deal, play_interval=15))


def test_every_explanation_kind_and_none_occur_in_real_games():
    kinds = set()
    for seed in range(30):
        deal = Deal.shuffled(Rules(mode="duel", down=seed % 2), seed)
        kinds.update(verify_explanations(deal, play_interval=41))
    assert kinds == {*ExplanationKind, None}


@pytest.mark.parametrize("kind", ExplanationKind)
def test_explanation_fits_76_columns_and_omits_opponent_name(kind):
    player_names = PlayerNames.from_seat(Side.PLAYER, "a friend with a very long name")
    line = tuple(
        map(Pair, parse_cards("10C 10D 2C 3C 4C"), parse_cards("10H 10S 2D 3D 4D"), strict=True)
    )
    for card, other_card, led in permutations(parse_cards("JC QC KC")):
        for threat_count in (44, 1, 0):
            text = format_explanation(
                Explanation(kind, card, other_card, led, 24, threat_count, (line, line)),
                player_names,
            )
            assert len(text) <= 76, text
            assert "dealer" not in text


def test_beatable_lead_has_no_explanation_when_limbo_is_empty():
    deal = make_deal("9C 2C 6C 10C KC 3C", "7S 3D 4D 5D 8D 2D", mode="duel")
    view = Record(deal, parse_cards("7S 9C")).replay().view("player")
    for card, other_card in permutations(view.legal, 2):
        assert explain_card(view, card) is None
        assert explain_card(view, card, played_card=other_card) is None


def test_highest_lead_into_war_is_explained_by_pot():
    deal = make_deal("7C 2C 6C 10C KC 3C", "7S 3D 4D 5D 8D 2D", mode="duel", down=0)
    view = Record(deal, parse_cards("7S 7C")).replay().view("player")
    explanation = explain_card(view, Card.parse("KC"), played_card=Card.parse("2C"))
    expected = "Your king is your best shot at 4 cards: 4 unseen cards beat it."
    assert format_explanation(explanation) == expected


def test_review_omits_line_of_missing_explanation():
    mistake = find_mistake(make_face_up_view("5C JC QC", "6D 7D JD"), Card.parse("QC"))
    assert len(format_review_lines([mistake._replace(explanation=None)])) == 2


def test_exact_explanation_shows_line_of_play():
    view = make_face_up_view("5C JC QC", "6D 7D JD", limbo=2)
    assert (
        format_explanation(compute_hint(view).explanation)
        == "The tricks can go J-6 5-7 Q-J, with your card first."
    )
    assert format_explanation(find_mistake(view, Card.parse("5C")).explanation).startswith(
        "Your card first: J-6 5-7 Q-J instead of 5-"
    )


@pytest.mark.parametrize(
    ("cards_lost", "previous_scores", "expected"),
    [
        (4.3, [], "You gave away about 4 cards."),
        (0.2, [], "You gave away hardly a card."),
        (4.3, [5.0] * 9, "You gave away about 4 cards, your best in 10 games."),
        (1.0, [1.0, 9.0], "You gave away about 1 card; your recent average is 5."),
    ],
)
def test_format_skill_score_rounds_and_compares_with_previous_scores(
    cards_lost, previous_scores, expected
):
    assert format_skill_score(cards_lost, previous_scores) == expected


def test_skill_texts_fit_available_width():
    assert len(format_skill_score(120, [100])) <= 62
    assert len(format_partial_skill_score(120)) <= 62
    assert max(len(format_habit(HabitCost(habit, 200, 300), 10)) for habit in Habit) <= 62
    assert max(len(format_trend(mean)) for mean in range(60)) <= 72


def test_exact_mistake_text_gives_outcomes_of_both_cards():
    view = make_face_up_view("3C 4C 5C 10C AC", "4D 8D JD KD AD", margin=2)
    mistake = find_mistake(view, Card.parse("5C"))
    assert format_hint(compute_hint(view)) == "Certain: 4C is best, and ties with best play."
    assert format_mistake(mistake) == "Certain: with best play 4C ties, but 5C loses by 2."
    assert format_mistake(mistake._replace(margin=6)).endswith("wins by 6, but 5C wins by only 4.")
    explanation = format_explanation(mistake.explanation)
    assert serialize_mistake(mistake) == {
        "trick": 1, "played": "5C", "better": "4C", "cost": 2, "exact": True, "why": explanation,
    }  # fmt: skip
    assert format_review_lines([mistake])[1:] == [
        f"Trick 1. {format_mistake(mistake)}",
        f"  {explanation}",
    ]


def test_inexact_hint_and_mistake_are_labeled_as_estimates():
    view = make_face_up_view("3C 4C 5C 10C AC", "4D 8D JD KD AD", margin=2)
    mistake = find_mistake(view, Card.parse("AC"))._replace(is_exact=False)
    assert format_hint(compute_hint(view)._replace(is_exact=False)) == "Estimate: 4C looks best."
    assert format_mistake(mistake) == "Estimate: 4C was better than AC, by about 4 cards."
