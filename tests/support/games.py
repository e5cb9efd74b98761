"""Deals with known results, and helpers that play and save games."""

from contextlib import closing

from peace_tui.engine import Card, Deal, Game, Pair, Rules
from peace_tui.engine.dealers.advice import compute_hint
from peace_tui.engine.record import Record
from peace_tui.formatting import narration
from peace_tui.play.replay import RecordLoader
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import StoredGame

WAR_RULES = Rules(mode="war")
# A numeric suffix is the seed.
# Ties at tricks 7, 12 and 24; the player wins at trick 99, when the dealer runs out in a war.
WAR_7 = Deal.shuffled(WAR_RULES, 7)
PEACE_7 = Deal.shuffled(Rules(), 7)
DUEL_7 = Deal.shuffled(Rules(mode="duel"), 7)
# Its loop is not detected until trick 446,104.
LONG_WAR_DEAL = Deal.shuffled(Rules(mode="war", pickup="player-first"), 2390)


def parse_cards(text):
    return tuple(map(Card.parse, text.split()))


def make_deal(player, dealer, seed=None, **rules):
    """Return a deal of two hands, each given as space-separated card names."""
    return Deal(Rules(**rules), Pair(parse_cards(player), parse_cards(dealer)), seed)


def collect_events(deal, max_tricks=None):
    """Return the events of a game, stopping after `max_tricks` tricks unless it is None."""
    game = Game(deal)
    events = []
    game.subscribe(events.append)
    while not game.end and game.tricks != max_tricks:
        game.play()
    return events


def format_transcript(deal):
    """Return the narration of a complete game, followed by the replay prompt."""
    game = Game(deal)
    paragraphs = [narration.format_game_intro(deal)]
    game.subscribe(lambda event: paragraphs.append(narration.format_event(game, event)))
    game.finish()
    return "\n".join([*paragraphs, "Play another round? (y/n)\n"])


def play_tricks(controller, trick_count=None):
    """Play `trick_count` tricks of a game without choices, or all the rest if it is None."""
    while not controller.view.end and trick_count != 0:
        controller.submit_move(controller.view.tricks + 1)
        trick_count = trick_count and trick_count - 1


def save_deal(home, deal, trick_count=None):
    """Save `deal` in the history under `home` after `trick_count` tricks, or finished if None."""
    game = Game(deal)
    while not game.end and game.tricks != trick_count:
        game.play()
    loader = RecordLoader(Record.from_game(game), None)
    while not loader.is_done:
        loader._load_batch()
    with closing(HistoryStore(home / "history.db")) as history_store:
        history_store.save_game(
            StoredGame(Record.from_game(game), is_finished=bool(game.end)), loader.summary
        )


def choose_hint_card(view):
    return compute_hint(view).card


def make_stored_duel(seed, level, trick_count=None, **fields):
    """Return a ranked Duel after `trick_count` tricks, or finished if None.

    `sharp` plays for the player. `fields` are passed to `StoredGame`.
    """
    game = Game(Deal.shuffled(Rules(mode="duel", level=level), seed))
    while not game.end and game.tricks != trick_count:
        game.move(game.suggest("sharp" if game.turn == "player" else level))
    return StoredGame(Record.from_game(game), is_finished=bool(game.end), **fields)


def save_game(path, stored_game):
    with closing(HistoryStore(path)) as history_store:
        summary = RecordLoader(stored_game.record, stored_game.seat).summary
        history_store.save_game(stored_game, summary)
