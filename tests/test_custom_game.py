"""Extensibility test: define a follow-suit game, then play and save it through the real UI."""

from dataclasses import replace

import pytest

from peace_tui.engine import Game, Mode, Side
from peace_tui.engine.games import POSITION_CLASSES
from peace_tui.engine.games.duel import Duel
from peace_tui.engine.views import build_position
from peace_tui.play.user_session import UserSession
from tests.support.games import make_deal, parse_cards
from tests.support.pilot import run_app


def get_trick_winner(rules, cards):
    """Spades are trumps."""
    player_key, dealer_key = (
        (card.suit.name == "SPADES", *rules.get_sort_key(card)) for card in cards
    )
    return Side.PLAYER if player_key > dealer_key else Side.DEALER


class FollowSuit(Duel):
    FEATURES = replace(
        Duel.FEATURES,
        title="Follow",
        get_trick_winner=get_trick_winner,
        has_wars=False,
        has_coach=False,
    )

    @staticmethod
    def get_playable_cards(hand, led):
        return tuple(card for card in hand if led and card.suit is led.suit) or hand


DEAL = make_deal("2C 5H 9H AD 3S", "4H 6C 7C 8D KD", mode="duel")


@pytest.fixture(autouse=True)
def register_follow_suit(monkeypatch):
    monkeypatch.setitem(POSITION_CLASSES, Mode.DUEL, FollowSuit)


def test_custom_game_has_same_legal_cards_in_view_position_and_game():
    game = Game(DEAL)
    game.move(*parse_cards("4H"))
    view = game.view("player")
    assert view.legal == build_position(view).get_legal_cards() == parse_cards("5H 9H")
    with pytest.raises(ValueError, match="AD is not a card that may be played now"):
        game.move(*parse_cards("AD"))


async def test_custom_game_played_in_ui_is_restored_from_history(tmp_path):
    async with run_app(DEAL, history_path=tmp_path / "history.db") as driver:
        await driver.wait_until(lambda: driver.view.legal)
        assert "[Follow]" in await driver.press("5")  # the ace, which does not follow suit
        assert driver.view.tricks == 0
        await driver.press("right space")
        assert driver.view.trick.cards == parse_cards("9H 4H")
        while not driver.view.end:
            await driver.wait_until(lambda: driver.view.legal or driver.view.end)
            await driver.press("space" if driver.view.legal else "")
        await driver.wait_until(lambda: driver.screen_name == "ReplayDialog")
        played_game = driver.game
    restored_session = UserSession.start(tmp_path / "history.db", Mode.DUEL)
    assert restored_session.controller.view == played_game.view("player")
    restored_session.close()
