"""Tests for the hosted app's screens, connected to a real lobby."""

import re

import pytest
from rich.cells import cell_len

from peace_tui.engine import Mode, Rules
from peace_tui.lobby.protocol import JoinTable, TableAction
from tests.support.games import WAR_RULES
from tests.support.lobby import play_trick, wait_for_text
from tests.support.waiting import wait_until_async


@pytest.fixture(autouse=True)
def fixed_seed(monkeypatch):
    """Make tables generate seed 7. A seed chosen by a player would make the game practice."""
    monkeypatch.setattr("peace_tui.lobby.shared_table.generate_seed", lambda is_secret: 7)


def get_notices(driver):
    return [driver.app.notice] if driver.app.notice else []


def record_bells(driver):
    bells = []
    driver.app.bell = lambda: bells.append("bell")
    return bells


async def test_screen_shows_each_step_from_invitation_to_rematch(harness):
    async with harness.run_app("ana", JoinTable("kitchen", Rules(mode="war"))) as ana:
        bells = record_bells(ana)
        assert "ssh -t cards.example.org war --table kitchen" in ana.text
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await wait_for_text(ana, "─ You ─", "─ ben ─", "Both press space")
        assert bells == ["bell"]
        await ben.play_move()
        await wait_for_text(ana, "ben is ready")
        await ana.press("space")
        await wait_for_text(ana, "Trick 1")
        await ben.request_run_mode("to-end")
        await wait_for_text(ana, "ben asks for the finish")
        await ana.press("f")
        await wait_for_text(ana, "Play again?", "after 99 tricks", "y Rematch")
        assert "war --seed 7" in await ana.press("c")
        await ana.press("escape r y")
        await wait_until_async(lambda: ben.shared_status.has_offered_rematch.player)
        await ben.perform_action(TableAction.REMATCH)
        await wait_for_text(ana, "Trick 0", "Games: You 1, ben 0", "─ You ─", "─ ben ─")
        assert ana.app.controller.get_replay().game is None
        assert ana.text.index("─ You ─") < ana.text.index("─ ben ─")
        assert get_notices(ana) == []


async def test_rematch_is_not_offered_after_opponent_leaves(harness):
    async with harness.run_app(
        "ana", JoinTable("kitchen", Rules(mode="duel")), size=(40, 12)
    ) as ana:
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await ben.perform_action(TableAction.RESIGN)
        await wait_for_text(ana, "y Rematch")
        await ben.disconnect(is_intentional=True)
        await wait_for_text(ana, "Game over", "ben has left")
        assert "Rematch" not in await ana.press("y")
        assert "You win!" in await ana.press("escape")
        assert not any(ana.app.controller.shared_status.has_offered_rematch)


async def test_replay_dialog_offers_rematch_and_disables_new_deal_keys(harness):
    async with harness.run_app("ana", JoinTable("kitchen", Rules(mode="duel"))) as ana:
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await ben.perform_action(TableAction.RESIGN)
        await wait_for_text(ana, "y Rematch")
        await ana.press("r e d")
        assert ana.screen_name == "ReplayDialog"
        await ana.press("y")
        await wait_until_async(lambda: ben.shared_status.has_offered_rematch.player)


async def test_win_by_resignation_shows_no_score_or_comeback(harness):
    async with harness.run_app("ana", JoinTable("kitchen", Rules())) as ana:
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await wait_for_text(ana, "Both press space")
        while ben.view.score.player >= ben.view.score.dealer:
            await ben.play_move()
            await ana.press("space")
            await wait_for_text(ana, "Both press space")
        await ben.perform_action(TableAction.RESIGN)
        await wait_for_text(ana, "Play again?", "ben resigned.")
        assert "after 9 tricks" in ana.text
        assert "8 to 10" not in ana.text
        assert "comeback" not in ana.text
        assert "You win!" in await ana.press("escape")


async def test_tables_dialog_updates_live_and_spectates_and_creates_tables(harness):
    ben, cy = harness.connect_client("ben"), harness.connect_client("cy")
    async with harness.run_app("ana") as ana:
        await ana.press("t")
        await wait_for_text(ana, "Open   a new Duel table")
        await ben.join_table("porch", "peace")
        await harness.advance_time(0)
        await wait_for_text(ana, "Join   porch", "ben is waiting")
        await cy.join_table("porch")
        await harness.advance_time(0)
        await wait_for_text(ana, "Watch  porch", "ben vs cy")
        await ana.press("pagedown enter")
        await wait_for_text(ana, "table porch", "You are watching")
        await ana.press("space x f")
        assert ana.screen_name == "GameScreen"
        assert ben.shared_status.is_ready == (False, False)

        await ana.press("t q u i z down enter")
        await wait_for_text(ana, "peace --table quiz")
        await wait_until_async(lambda: not ben.shared_status.spectator_count)
        await ana.press("x y")
        await wait_until_async(lambda: "quiz" not in harness.lobby.tables)
        assert "table quiz" not in ana.text


async def test_leaving_game_requires_confirmation_and_allows_return(harness):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "duel")
    async with harness.run_app("ana", JoinTable("kitchen")) as ana:
        await ana.press("1")
        await wait_until_async(lambda: ben.view.led)
        assert "Leave this table?" in await ana.press("m")
        await ana.press("y")
        await wait_until_async(lambda: ben.shared_status.is_away.dealer)
        await ana.press("t")
        await wait_for_text(ana, "Return kitchen")
        await ana.press("enter")
        await wait_for_text(ana, "table kitchen", "Waiting for ben")
        await ana.press("x y")
        await wait_for_text(ana, "You resigned.")


async def test_game_ended_while_away_is_recorded_once_for_own_seat(harness, home, monkeypatch):
    ana, ben = await harness.seat_two_players()
    for _ in range(3):
        await play_trick(ana, ben)
    score = ben.view.score
    await ben.disconnect()
    await ana.perform_action(TableAction.RESIGN)
    with monkeypatch.context() as temporary_patch:
        temporary_patch.setattr(harness.lobby.publisher, "acknowledge_result", lambda *_: None)
        async with harness.run_app("ben", history_path=home / "ben.db") as first_app:
            assert get_notices(first_app) == [
                "Your game with ana has ended. You win! Press h to see it."
            ]
    async with harness.run_app("ben", history_path=home / "ben.db") as second_app:
        history = second_app.app.session.history
        (entry,) = history.list_entries()
        assert entry.result == "won"
        assert entry.score == (score.dealer, score.player)
        assert [totals.wins for totals in history.get_totals().values()] == [1]
        await second_app.press("h enter end")
        await wait_for_text(second_app, "ana resigned.")
    async with harness.run_app("ben", history_path=home / "ben.db") as third_app:
        assert get_notices(third_app) == []


async def test_late_spectator_sees_recent_tricks_and_returns_to_solo_on_close(harness):
    ana, ben = await harness.seat_two_players("war", seed=7)
    for player in (ana, ben):
        await player.request_run_mode("to-end")
    await wait_until_async(lambda: ana.view.end)
    async with harness.run_app("cy", JoinTable("kitchen"), size=(40, 12)) as cy:
        assert "ana wins!" in cy.text
        assert "Trick 41 of 99" in await cy.press("r home right")
        await cy.press("escape")
        await ana.disconnect(is_intentional=True)
        await ben.disconnect(is_intentional=True)
        await wait_for_text(cy, "[Peace]")
        assert get_notices(cy) == ["The players have left the table kitchen."]


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
async def test_k_claims_win_after_displayed_clock_expires(harness, size):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES), size=size) as ana:
        ben = await start_war_with_ben(harness, ana)
        await ben.disconnect()
        await ana.press("space")
        await wait_for_text(ana, "ben is away", "10:00")
        await harness.advance_time(9.25)
        await wait_for_text(ana, "0:45")
        assert "Claim" not in await ana.press("k")
        await harness.advance_time(1)
        await wait_for_text(ana, "k Claim")
        assert not ana.view.end
        await ana.press("k")
        await wait_for_text(ana, "Play again?", "ben ran out of time")


async def start_war_with_ben(harness, ana):
    """Join Ben to Ana's War table, play one trick, and return his client."""
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen")
    await ben.play_move()
    await wait_for_text(ana, "ben is ready")
    await ana.press("space")
    await wait_for_text(ana, "Both press space")
    return ben


async def test_exit_message_and_confirmation_show_applicable_timeout(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        assert "invitation to kitchen stays open for up to 24 hours" in ana.app.exit_message
        ben = await start_war_with_ben(harness, ana)
        await ana.press("m")
        for message in (ana.app.exit_message, ana.unwrapped_text):
            assert "Your clock has 10:00 left, and runs while ben waits for you" in message
        await ben.disconnect()
        await ana.wait_until(lambda: ana.screen_name == "GameScreen")
        await ana.press("m")
        for message in (ana.app.exit_message, ana.unwrapped_text):
            assert "up to 24 hours" in message
            assert "clock" not in message


async def test_guest_exit_message_mentions_no_reservation(harness):
    async with harness.run_app("gus", JoinTable("kitchen", WAR_RULES), is_guest=True) as gus:
        assert "stays open" not in gus.app.exit_message
        await start_war_with_ben(harness, gus)
        assert gus.app.exit_message.endswith("Your seat is free for whoever comes next.")


async def test_inviter_in_solo_game_is_notified_when_opponent_joins(harness):
    async with harness.run_app("ana", JoinTable("kitchen", Rules(mode="duel"))) as ana:
        bells = record_bells(ana)
        await ana.press("r")
        assert ana.app.screen.replay.timeline.current_view.hand == ()
        assert "Your table kitchen stays open" in await ana.press("escape v")
        async with harness.run_app("ben", JoinTable("kitchen")) as ben:
            assert "stepped away" in ben.text
            await harness.advance_time(0)
            await wait_for_text(ana, 'ben is at your table "kitchen"')
            assert bells == ["bell"]
            await ana.press("t")
            await wait_for_text(ana, "Return kitchen")
            await ana.press("enter")
            await wait_for_text(ben, "Your turn")
            await harness.advance_time(0)
            await ana.wait_until(lambda: "your table" not in ana.text)


async def test_new_visitor_sees_waiting_player(harness):
    await harness.connect_client("ben").join_table("porch", "duel")
    async with harness.run_app("ana") as ana:
        await wait_for_text(ana, 'ben is waiting at "porch". Press t to join.')


async def test_open_dialog_shows_table_status_and_rematch_can_be_withdrawn(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        ben = await start_war_with_ben(harness, ana)
        await ana.press("r")
        await ben.play_move()
        await wait_for_text(ana, "ben is ready", "table kitchen, trick 1")
        await ben.perform_action(TableAction.RESIGN)
        await ben.perform_action(TableAction.REMATCH)
        await wait_for_text(ana, "ben wants a rematch")
        await ben.perform_action(TableAction.WITHDRAW)
        await ana.wait_until(lambda: "wants a rematch" not in ana.text)
        await ana.press("escape")
        await wait_for_text(ana, "y Rematch")
        await ana.press("y")
        await wait_for_text(ana, "You asked for a rematch")
        await ana.press("escape")
        await wait_until_async(lambda: not any(ben.shared_status.has_offered_rematch))


async def test_resign_confirmation_closes_when_game_ends(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        ben = await start_war_with_ben(harness, ana)
        assert "Resign this game?" in await ana.press("x")
        await ben.perform_action(TableAction.RESIGN)
        await wait_for_text(ana, "Play again?", "ben resigned.")
        await ana.press("escape")
        assert ana.screen_name == "GameScreen"


async def test_plus_key_increases_table_speed(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        ben = await start_war_with_ben(harness, ana)
        await ana.press("plus")
        await wait_for_text(ana, "speed at this table is now 2/s")
        await ben.request_run_mode("autoplay")
        await ana.press("a")
        await wait_for_text(ana, "auto 2/s")


async def test_move_on_full_disk_shows_rejection(harness):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "duel")
    async with harness.run_app("ana", JoinTable("kitchen")) as ana:
        async with harness.simulate_full_disk():
            await ana.press("1")
            await wait_for_text(ana, "the last move was not played", "The server cannot save")
            await ana.press("2")
            await wait_for_text(ana, "your card was not played")
        await wait_for_text(ana, "Your turn")
        hand = ana.view.hand
        await ana.press("3")
        await wait_until_async(lambda: ben.view.plays == (hand[2],))


async def test_overdue_player_sees_clock_and_bell_rings_once(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        ben = await start_war_with_ben(harness, ana)
        bells = record_bells(ana)
        await ben.play_move()
        await harness.advance_time(19 / 60)
        await wait_for_text(ana, "ben is ready")
        assert not re.search(r"\d:\d\d", await ana.press(""))
        assert bells == []
        await harness.advance_time(1 / 60)
        await wait_for_text(ana, "Your move: ben is waiting. You have 9:40")
        await harness.advance_time(1)
        await wait_for_text(ana, "You have 8:40")
        await harness.advance_time(9)
        await wait_for_text(ana, "Your time has run out. ben may claim")
        assert "Claim" not in await ana.press("k")
        assert bells == ["bell"]
        await ana.press("space")
        await wait_for_text(ana, "Trick 2", "Both press space")


async def test_waiting_player_sees_opponent_clock_without_bell(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        await start_war_with_ben(harness, ana)
        bells = record_bells(ana)
        await ana.press("space")
        await wait_for_text(ana, "Waiting for ben")
        assert "left" not in ana.text
        await harness.advance_time(0.5)
        await wait_for_text(ana, "Waiting for ben, with 9:30 left")
        assert bells == []


async def test_rematch_prompt_is_shown_to_players_but_not_spectator(harness):
    async with (
        harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana,
        harness.run_app("ben", JoinTable("kitchen")) as ben,
        harness.run_app("cy", JoinTable("kitchen")) as cy,
    ):
        await wait_for_text(ana, "Both press space")
        for player in (ana, ben):
            await player.press("f")
        await wait_for_text(ana, "Play again?", "y Rematch")
        await wait_for_text(ben, "Play again?", "y Rematch")
        await wait_for_text(cy, "ana wins!")
        await cy.press("y")
        assert cy.screen_name == "GameScreen"
        await ana.press("y")
        await wait_for_text(ben, "Play again?", "ana wants a rematch: press y")
        await ben.press("y")
        for player in (ana, ben, cy):
            await wait_for_text(player, "Trick 0", "ben 0" if player is not ben else "ana 1")


async def test_accepted_rematch_closes_requester_replay(harness):
    async with harness.run_app("ana", JoinTable("kitchen", WAR_RULES)) as ana:
        ben = await start_war_with_ben(harness, ana)
        await ben.perform_action(TableAction.RESIGN)
        await wait_for_text(ana, "y Rematch")
        assert "Replay · Trick 1 of 1" in await ana.press("y r")
        await wait_until_async(lambda: ben.shared_status.has_offered_rematch.player)
        await ben.perform_action(TableAction.REMATCH)
        await wait_for_text(ana, "Trick 0", "Both press space")
        assert ana.screen_name == "GameScreen"


async def test_finished_shared_duel_offers_review(harness, home):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "duel")
    async with harness.run_app("ana", JoinTable("kitchen"), history_path=home / "ana.db") as ana:
        while not ben.view.end:
            view = ben.view
            if view.legal:
                await ben.play_move()
                continue
            await wait_until_async(lambda: ana.view.plays == view.plays)  # noqa: B023
            ana.app.controller.submit_move(view.tricks + 1, ana.view.legal[0])
            await wait_until_async(lambda: ben.view != view)  # noqa: B023
        await wait_for_text(ana, "Play again?", "You gave away", "y Rematch", "i Review")
        assert "Replay · Trick" in await ana.press("i")
        assert "better" in ana.unwrapped_text


async def test_wide_character_name_does_not_change_layout(harness):
    async def render_rows(opponent_name, table_name):
        async with harness.run_app(f"ana{table_name}", JoinTable(table_name, WAR_RULES)) as ana:
            opponent = harness.connect_client(opponent_name)
            await opponent.join_table(table_name)
            for trick_number in range(1, 6):  # the opponent wins the fifth trick
                await opponent.play_move()
                await wait_for_text(ana, "is ready")
                await ana.press("space")
                await wait_for_text(ana, f"Trick {trick_number}", "Both press space")
            return (await ana.press("")).splitlines()[1:]

    wide_rows = await render_rows("张伟", "one")
    narrow_rows = await render_rows("abcd", "two")
    assert [row.replace("张伟", "abcd") for row in wide_rows] == narrow_rows
    pane, score_bar, log = (row for row in wide_rows if "张伟" in row)
    assert ("─ 张伟 ─" in pane, cell_len(pane)) == (True, 80)
    assert score_bar.endswith("23 张伟")
    assert "张伟 wins 2" in log


async def test_help_and_palette_offer_server_actions(harness):
    async with harness.run_app("ana", game_request=Mode.DUEL) as ana:
        await ana.press("question_mark")
        await ana.wait_until(lambda: "ctrl+p" in ana.text)
        assert "Play a friend" in ana.text
        assert ana.app.screen.query_one("VerticalScroll").max_scroll_y == 0
        await ana.press("escape")
        assert "Play a friend's deal" in await ana.run_command("challenge")
