from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Deal, Game, Mode, Side, Trick
from peace_tui.engine.events import mask_event
from peace_tui.engine.games import POSITION_CLASSES, create_initial_position
from peace_tui.engine.games.war import War
from peace_tui.engine.timeline import Timeline
from tests.support import games
from tests.support.strategies import deals, duels

MAX_TRICKS = 300


def attach_timeline(game):
    timeline = Timeline(game.view(None))
    game.subscribe(timeline.add_event)
    return timeline


@given(deals)
def test_position_never_loses_or_duplicates_a_card(deal):
    position = create_initial_position(deal.rules, deal.hands, deal.seed)
    dealt_cards = {*deal.hands.player, *deal.hands.dealer}
    while not position.end and position.tricks < MAX_TRICKS:
        event = position.play(position.get_legal_cards()[-1] if position.turn else None)
        if isinstance(event, Trick):
            cards_in_play = [
                card
                for pile in (*position.decks, *position.limbo_cards, *position.hands)
                for card in pile
            ]
            won_count = sum(event.score) if position.FEATURES.has_win_piles else 0
            assert (
                len(dealt_cards & set(cards_in_play))
                == len(cards_in_play)
                == len(dealt_cards) - won_count
            )
            assert event.decks == tuple(map(len, position.decks))
            assert event.limbo == sum(map(len, position.limbo_cards))


def test_every_mode_is_in_the_registry():
    assert list(POSITION_CLASSES) == list(Mode)


@given(deals, st.randoms())
def test_timeline_view_after_any_trick_matches_live_game(deal, rng):
    game = Game(deal)
    timeline = attach_timeline(game)
    expected_states = [(None, game.score)]
    while not game.end and game.tricks < MAX_TRICKS:
        expected_states.append((game.play(), game.score))
    for trick_number in [0, game.tricks, *rng.choices(range(len(expected_states)), k=40)]:
        view = timeline.get_view_after(trick_number)
        assert (view.trick, view.score) == expected_states[trick_number]
    assert timeline.current_view.end == game.end


@given(deals | duels, st.sampled_from([*Side, None]), st.randoms())
def test_applying_masked_events_reproduces_seat_view(deal, seat, rng):
    game = Game(deal)
    view = game.view(seat)
    events = []
    game.subscribe(events.append)
    while not game.end and game.tricks < MAX_TRICKS:
        game.move(rng.choice(game.view(game.turn).legal) if game.turn else None)
        while events:
            view = view.with_event(mask_event(seat, events.pop(0)))
        assert view == game.view(seat)


def test_detected_loop_repeats_with_reported_period():
    loop_count = 0
    for seed in range(20):
        deal = Deal.shuffled(games.LONG_WAR_DEAL.rules, seed)
        last_event = games.collect_events(deal, max_tricks=3000)[-1]
        if not isinstance(last_event, Trick) and last_event.period:
            loop_count += 1
            position = War(deal.rules, deal.hands, deal.seed)
            tricks = [position.play() for _ in range(last_event.tricks + last_event.period)]
            ranks = [(trick.cards.player.rank, trick.cards.dealer.rank) for trick in tricks]
            assert ranks[-last_event.period :] == ranks[-2 * last_event.period : -last_event.period]
    assert loop_count


def test_timeline_recap_and_key_tricks_match_known_games():
    game = Game(games.make_deal("2C 3C AC KC QC", "4D 5D 6D 7D 8D"))
    timeline = attach_timeline(game)
    game.finish()
    assert timeline.recap == (0, 1, 4)
    game = Game(games.make_deal("AC KC QC 2C 3C 4C 5C", "6D 7D 8D 9D 10D JD QD"))
    timeline = attach_timeline(game)
    assert game.finish().winner == "dealer"
    assert timeline.recap.max_winner_deficit == 6
    game = Game(games.WAR_7)
    timeline = attach_timeline(game)
    game.finish()
    assert timeline.recap.max_war_pot == 10
    assert list(timeline.war_trick_numbers[:3]) == [7, 12, 24]
    assert (timeline.find_next_key_trick(13), timeline.find_previous_key_trick(25)) == (24, 24)
    assert (timeline.find_previous_key_trick(1), timeline.find_next_key_trick(99)) == (0, 99)
