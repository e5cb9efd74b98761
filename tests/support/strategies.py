"""Hypothesis strategies that generate rules and deals."""

from hypothesis import strategies as st

from peace_tui.engine import Ace, Deal, Deck, Level, Mode, Pair, Pickup, Rules, Short

seeds = st.integers(0, 2**64 - 1)
rules = st.builds(
    Rules,
    mode=st.sampled_from([Mode.WAR, Mode.WAR, Mode.PEACE]),
    riffles=st.none() | st.integers(0, 8),
    down=st.integers(0, 10),
    pickup=st.sampled_from(Pickup),
    short=st.sampled_from(Short),
)


@st.composite
def custom_deals(draw):
    deal_rules = draw(rules)
    cards = draw(st.permutations(list(Deck.fresh())))
    player_size = draw(st.integers(1, 26))
    dealer_size = (
        player_size if deal_rules.mode is Mode.PEACE else draw(st.integers(1, 52 - player_size))
    )
    return Deal(
        deal_rules,
        Pair(cards[:player_size], cards[player_size : player_size + dealer_size]),
        draw(st.none() | seeds),
    )


deals = st.builds(Deal.shuffled, rules, seeds) | custom_deals()

duel_rules = st.builds(
    Rules,
    mode=st.just(Mode.DUEL),
    down=st.integers(0, 10),
    ace=st.sampled_from(Ace),
    level=st.sampled_from(Level),
)


@st.composite
def custom_duels(draw):
    cards, hand_size = draw(st.permutations(list(Deck.fresh()))), draw(st.integers(1, 26))
    return Deal(draw(duel_rules), Pair(cards[:hand_size], cards[hand_size : 2 * hand_size]))


duels = st.builds(Deal.shuffled, duel_rules, seeds) | custom_duels()
