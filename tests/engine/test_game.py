"""`Game`: event delivery, and finishing a game without subscribers."""

from itertools import product

import pytest

from peace_tui.engine import Deal, End, Game, Led, Pickup, Rules, Short, Side, Ties, Trick
from peace_tui.engine.games import war
from tests.support.games import DUEL_7, WAR_7, collect_events, make_deal


def subscribe_answering_bot(game):
    def answer_lead(event):
        if isinstance(event, Led):
            game.move(game.suggest())

    game.subscribe(answer_lead)


def test_reentrant_move_delivers_each_event_once_in_order():
    game = Game(make_deal("2C", "3C", mode="duel"))
    events = []
    subscribe_answering_bot(game)
    game.subscribe(events.append)
    game.move(game.suggest())
    assert list(map(type, events)) == [Led, Trick, End]


def test_play_completes_one_trick_when_subscriber_answers_lead():
    game = Game(DUEL_7)
    subscribe_answering_bot(game)
    assert game.play().number == game.tricks == 1
    assert game.finish() == Game(DUEL_7).finish()


def test_subscriber_that_plays_every_trick_does_not_recurse():
    deal = Deal.shuffled(Rules(mode="war", pickup="player-first"), 1)
    game = Game(deal)
    events = []
    game.subscribe(lambda event: game.end or game.play())
    game.subscribe(events.append)
    game.play()
    assert game.tricks == 623  # Nested delivery would exceed the recursion limit.
    assert events == collect_events(deal)


def test_resignation_by_subscriber_is_delivered_after_current_event():
    game = Game(DUEL_7)
    events = []
    game.subscribe(lambda event: game.end or game.resign(Side.PLAYER))
    game.subscribe(events.append)
    assert game.finish().reason == "resigned"
    assert list(map(type, events)) == [Led, End]


def test_subscriber_can_unsubscribe_during_its_call():
    game = Game(WAR_7)
    received_numbers = []

    def play_and_unsubscribe(event):
        received_numbers.append(event.number)
        game.play()
        unsubscribe()

    unsubscribe = game.subscribe(play_and_unsubscribe)
    game.finish()
    assert received_numbers == [1]


def test_exception_in_subscriber_loses_no_event_for_other_subscribers():
    game = Game(WAR_7)
    events = []
    unsubscribe = game.subscribe(lambda event: 1 / 0)
    game.subscribe(events.append)
    with pytest.raises(ZeroDivisionError):
        game.play()
    unsubscribe()
    game.finish()
    assert events == collect_events(WAR_7)


def assert_finish_matches_play(deal, initial_trick_count):
    game, reference_game = Game(deal), Game(deal)
    while not reference_game.end:
        last_trick = reference_game.play()
    for _ in range(min(initial_trick_count, last_trick.number)):
        game.play()
    assert game.finish() == reference_game.end
    assert game.view("player") == reference_game.view("player")
    assert (game.decks, game.limbo) == (reference_game.decks, reference_game.limbo)


@pytest.mark.parametrize("trick_limit", [5, 12, 30, 600])
def test_war_finish_without_subscribers_matches_play(trick_limit, monkeypatch):
    monkeypatch.setattr(war, "TRICK_LIMIT", trick_limit)
    for seed, (pickup, short, down) in enumerate(product(Pickup, Short, [0, 1, 3, 10])):
        rules = Rules(mode="war", pickup=pickup, short=short, down=down)
        assert_finish_matches_play(Deal.shuffled(rules, seed), initial_trick_count=seed % 3)


@pytest.mark.parametrize("ties", Ties)
@pytest.mark.parametrize("initial_trick_count", [0, 25])
def test_peace_finish_without_subscribers_matches_play(ties, initial_trick_count):
    assert_finish_matches_play(Deal.shuffled(Rules(ties=ties), 7), initial_trick_count)
