"""What the game screen's widgets show: the game area, score bar, trick log and unseen strip."""

import re
from datetime import date

import pytest
from textual.geometry import Region

from peace_tui.engine import Game, Mode, Side
from peace_tui.engine.games import POSITION_CLASSES
from peace_tui.engine.record import Record
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.play.game_requests import DailyRequest, PuzzleRequest
from peace_tui.store.models import StoredGame, TargetScore
from peace_tui.ui.art import banners
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets.card_pane import CardPane
from peace_tui.ui.widgets.view_model import GameViewModel
from tests.support.games import DUEL_7, PEACE_7, WAR_7, make_deal, parse_cards
from tests.support.pilot import run_app

TIED_HANDS = "5C 9C KC", "5D 3D KD"
THREE_CARD_DUEL = make_deal("3C 5C 9C", "5D 6D 7D", mode="duel")


def make_led_record(deal, card):
    """Return the record of a Duel in which the dealer has led `card`."""
    return Record(deal, parse_cards(card))


def get_widget_lines(driver, selector):
    region = driver.app.screen.query_one(selector).region
    lines = driver.text.split("\n")[region.y : region.bottom]
    return [line[region.x : region.right] for line in lines]


def paint_widget(driver, selector):
    widget = driver.app.screen.query_one(selector)
    canvas = Canvas(*widget.size, widget.render_options)
    widget.paint(canvas)
    return canvas


def get_hand_card_regions(driver):
    """Return the rectangle of card-colored cells above each key label of the Duel board."""
    canvas = paint_widget(driver, "DuelBoard")
    is_card = [[style.background != "felt" for style in styles] for _, styles in canvas.rows[:-1]]
    regions = []
    for label in re.finditer(r"\[\d\] ?[a-z]*", "".join(canvas.rows[-1][0])):
        center_x = (label.start() + label.end() - 1) // 2
        rows = [y for y, row in enumerate(is_card) if row[center_x]]
        bottom = rows[-1]
        top = next(y for y in reversed(rows) if y - 1 not in rows)
        row = [*is_card[bottom], False]
        left = next(x for x in range(center_x, -1, -1) if not row[x - 1])
        regions.append(Region.from_corners(left, top, row.index(False, left), bottom + 1))
    return regions


def parse_unseen_counts(driver):
    text = "\n".join(get_widget_lines(driver, "UnseenStrip"))
    faces, counts = re.sub("Unseen|─", "", text).strip().splitlines()
    return dict(zip(faces.split(), counts.split(), strict=True))


@pytest.mark.parametrize("size", [(80, 24), (50, 16), (40, 12)])
async def test_unseen_strip_excludes_own_hand_and_led_card(size):
    deal = make_deal("2C 2D 2H KC KD", "2S AC AD AH 9C", mode="duel")
    async with run_app(make_led_record(deal, "2S"), size) as driver:
        counts = parse_unseen_counts(driver)
    assert list(counts) == [*"23456789", "10", *"JQKA"]
    assert {face: count for face, count in counts.items() if count != "4"} == {"2": "·", "K": "2"}


async def test_unseen_strip_starts_with_ace_when_aces_are_low():
    deal = make_deal("2C 2D 2H KC KD", "2S AC AD AH 9C", mode="duel", ace="low")
    async with run_app(make_led_record(deal, "2S")) as driver:
        assert list(parse_unseen_counts(driver)) == [*"A23456789", "10", *"JQK"]


@pytest.mark.parametrize("game_request", [WAR_7, PuzzleRequest(1)], ids=["no hands", "open hands"])
async def test_unseen_strip_is_absent_without_hidden_hands(game_request):
    async with run_app(game_request) as driver:
        assert "Unseen" not in driver.text


@pytest.mark.parametrize("size", [(40, 12), (50, 16), (80, 24), (120, 35), (200, 55)])
async def test_duel_board_labels_each_card_with_key_and_outcome(size):
    async with run_app(make_led_record(THREE_CARD_DUEL, "5D"), size) as driver:
        label_line = get_widget_lines(driver, "DuelBoard")[-1]
        assert re.fullmatch(r" *\[1\] ?lose +\[2\] ?war +\[3\] ?win *", label_line)
        label_y = driver.app.screen.query_one("DuelBoard").size.height - 1
        assert [region.bottom for region in get_hand_card_regions(driver)[1:]] == [label_y] * 2
        assert "1-3 Play" in driver.text


@pytest.mark.parametrize(
    ("size", "expected_size"), [((80, 24), (9, 7)), ((120, 35), (15, 11)), ((200, 55), (27, 19))]
)
async def test_duel_hand_grows_with_window_and_keeps_its_size_under_hint(size, expected_size):
    async with run_app(DUEL_7, size) as driver:
        await driver.wait_for_turn()
        for keys in ("", "i"):
            await driver.press(keys)
            await driver.wait_for_workers()
            assert [region.size for region in get_hand_card_regions(driver)] == [expected_size] * 5
        board, log = (driver.app.screen.query_one(name) for name in ("DuelBoard", "TrickLog"))
        assert log.region.offset == board.region.top_right


@pytest.mark.parametrize(
    ("size", "expected_outcome"), [((80, 24), "You: war!"), ((120, 35), "You declare war!")]
)
async def test_duel_war_shows_leader_and_declarer(size, expected_outcome):
    async with run_app(make_led_record(THREE_CARD_DUEL, "5D"), size) as driver:
        text = await driver.press("2")
        assert f"1   5♣ ›5♦ {expected_outcome}" in text
        assert "2 in limbo" in text
        assert "You declare war!" in await driver.press("r end")


async def test_duel_war_shows_war_banner():
    async with run_app(make_led_record(THREE_CARD_DUEL, "5D")) as driver:
        text = await driver.press("2")
        banner = banners.render_war_banner(driver.app.screen.render_options)
    assert all("".join(characters).strip() in text for characters, _ in banner.rows)


def test_brief_outcome_shortens_name_and_keeps_pot():
    game = Game(THREE_CARD_DUEL)
    for card in parse_cards("7D 3C"):
        game.move(card)
    view = game.view("player")
    view_model = GameViewModel(None, PlayerNames.from_seat(Side.PLAYER, "alexandria"))
    assert view_model.format_brief_outcome(view.trick, 15) == "alexand… wins 2"


@pytest.mark.parametrize(("size", "expected_size"), [((80, 24), (15, 11)), ((200, 55), (50, 35))])
async def test_war_card_grows_with_window(size, expected_size):
    async with run_app(WAR_7, size) as driver:
        await driver.press("space")
        rows = paint_widget(driver, "CardPane").rows
    paper_counts = [sum(style.background == "paper" for style in styles) for _, styles in rows]
    assert (max(paper_counts), sum(map(bool, paper_counts))) == expected_size


async def test_duel_board_omits_key_for_illegal_card(monkeypatch):
    def get_cards_in_led_suit(hand, led):
        return tuple(card for card in hand if led and card.suit is led.suit) or hand

    monkeypatch.setattr(
        POSITION_CLASSES[Mode.DUEL], "get_playable_cards", staticmethod(get_cards_in_led_suit)
    )
    record = make_led_record(make_deal("3C 4D 9C", "5D 6D 7D", mode="duel"), "5D")
    async with run_app(record, is_ascii_only=True) as driver:
        assert re.findall(r"\[\d\]", driver.text) == ["[2]"]


@pytest.mark.parametrize(("margin", "text"), [(6, "Beat +6"), (0, "Beat 0")])
async def test_header_shows_challenge_margin(margin, text):
    game = StoredGame(Record(DUEL_7), is_practice=True, target=TargetScore(margin))
    async with run_app(game) as driver:
        assert text in driver.text.splitlines()[0]


async def test_daily_request_shows_hand_and_par_immediately():
    async with run_app(PEACE_7) as driver:
        driver.app.open_game(DailyRequest(date(2026, 1, 1)))
        await driver.wait_until(lambda: "Par +6" in driver.text and "Unseen" in driver.text)


@pytest.mark.parametrize(
    ("ties", "tie_text", "win_text", "final_text"),
    [
        ("void", "Tied. Both cards are out", "You win 2", " 4 void "),
        ("carry", "Tied. 2 cards wait in limbo", "You win 4 · 2 from limbo", "2 unclaimed"),
    ],
)
async def test_peace_tie_is_not_described_as_war(ties, tie_text, win_text, final_text):
    async with run_app(make_deal(*TIED_HANDS, ties=ties)) as driver:
        screen_texts = [await driver.press("space"), await driver.press("space")]
        await driver.finish_game()
        screen_texts.append(await driver.press("escape"))
    assert tie_text in screen_texts[0]
    assert win_text in screen_texts[1]
    assert final_text in screen_texts[2]
    assert not re.search(r"(?i)war!|w a r|the war|! war", "".join(screen_texts))


async def test_limbo_is_labeled_unclaimed_after_game_over():
    async with run_app(WAR_7, is_ascii_only=True) as driver:
        assert "8 in limbo" in await driver.press("w")
        await driver.finish_game()
        text = await driver.press("escape")
        assert re.search(r"You 45 #+\++ 0 +Dealer", text)
        assert "7 unclaimed" in text


async def test_engine_event_updates_widget_reactives():
    async with run_app(WAR_7) as driver:
        screen = driver.app.game_screen
        events = []
        screen.controller._runner.game.subscribe(events.append)
        await driver.press("space")
        assert screen.query_one("TrickLog").trick is events[0]
        assert screen.query_one("ScoreBar").score.cards == events[0].score
        assert screen.query_one("CardPane").keyframe.view.trick is events[0]


async def test_duel_board_raises_only_selected_card():
    async with run_app(make_led_record(THREE_CARD_DUEL, "5D")) as driver:
        await driver.press("right")
        first_y, second_y, third_y = (region.y for region in get_hand_card_regions(driver))
    assert first_y == second_y + 1 == third_y


async def test_multiple_changes_are_coalesced_into_one_repaint(monkeypatch):
    paint_calls, original_paint = [], CardPane.paint
    async with run_app(WAR_7) as driver:
        assert "Trick 0" in driver.text
        monkeypatch.setattr(
            CardPane, "paint", lambda *args: paint_calls.append(original_paint(*args))
        )
        for trick_number in (1, 2, 3):
            driver.app.game_screen.controller.submit_move(trick_number)
        await driver.wait_for_messages()
        assert "Trick 3" in driver.text
    assert len(paint_calls) == 2  # one per card pane
