"""Tests that clients cannot see hidden cards or affect a game with invalid commands."""

import json
import re

import pytest

from peace_tui.engine import Card, Rules, Side
from peace_tui.lobby import protocol, shared_table
from peace_tui.lobby.protocol import COMMAND_CODEC, LeaveTable, PlayMove, TableAction, TableStatus
from peace_tui.store.server import SharedResult
from tests.support.lobby import play_trick
from tests.support.waiting import wait_until_async

CARD_PATTERN = re.compile(rb"\b(?:10|[2-9JQKA])[CDHS]\b")
SECRET_SEED = 2**63 + 12345


def get_received_cards(client):
    client.get_messages(TableStatus)
    return {
        Card.parse(card_text.decode()) for card_text in CARD_PATTERN.findall(client.received_bytes)
    }


@pytest.mark.parametrize("mode", ["duel", "war", "peace"])
async def test_replies_never_contain_hidden_cards_or_seed(harness, monkeypatch, mode):
    monkeypatch.setattr(shared_table, "generate_seed", lambda is_secret: SECRET_SEED)
    ana, ben, spectator = map(harness.connect_client, ("ana", "ben", "early"))
    await ana.join_table("kitchen", mode)
    await ben.join_table("kitchen")
    await spectator.join_table("kitchen")
    seat_by_client = {ana: Side.PLAYER, ben: Side.DEALER, spectator: None}
    game = harness.lobby.tables["kitchen"].runner.game
    public_cards = set()
    held_cards = {side: set() for side in (*Side, None)}
    war_count = 0
    while game.tricks < 18:
        for side in Side:
            held_cards[side] |= set(game.view(side).hand)
        if game.tricks % 6 == 5:  # A new spectator joins every six tricks.
            late_spectator = harness.connect_client(f"late{game.tricks}")
            seat_by_client[late_spectator] = None
            await late_spectator.join_table("kitchen")
        await wait_until_async(lambda: spectator.view.tricks == game.tricks)
        for client, seat in seat_by_client.items():
            assert get_received_cards(client) <= public_cards | held_cards[seat], (
                client.connection.name
            )
            assert str(SECRET_SEED).encode() not in client.received_bytes, client.connection.name
        await play_trick(ana, ben)
        trick = game.view(None).trick
        public_cards |= {*trick.cards, *trick.turned_up.player, *trick.turned_up.dealer}
        war_count += trick.winner is None
    assert len(get_received_cards(spectator)) > 20
    assert war_count or mode == "peace", "no card was ever laid face down"

    await ana.perform_action(TableAction.RESIGN)
    await wait_until_async(lambda: spectator.view.end)
    assert ben.get_messages(SharedResult)[0].record.deal.seed == SECRET_SEED
    assert str(SECRET_SEED).encode() not in spectator.received_bytes
    assert get_received_cards(spectator) <= public_cards | {*game.view(None).trick.cards}


async def test_no_card_is_sent_until_both_players_are_present(harness):
    ana, ben = harness.connect_client("ana"), harness.connect_client("ben")
    await ana.join_table("kitchen", "duel")
    await ana.send_command(LeaveTable())
    await ben.join_table("kitchen")
    assert get_received_cards(ana) == get_received_cards(ben) == set()
    assert "nobody is in the other seat" in await ben.play_move()
    await ana.join_table("kitchen")
    assert len(ana.view.hand) == len(ben.view.hand) == 5


async def test_duel_table_rejects_predictable_deal(harness):
    cy = harness.connect_client("cy")
    assert "takes no seed (got 7)" in await cy.join_table("porch", "duel", seed=7)
    assert "at least 7 riffles, not 0" in await cy.join_table("porch", "duel", riffles=0)
    assert not harness.lobby.tables


async def test_stale_duplicate_and_out_of_turn_moves_are_rejected(harness):
    ana, ben = await harness.seat_two_players()
    cy, dee = harness.connect_client("cy"), harness.connect_client("dee")
    await cy.join_table("kitchen")
    game_id, lead_card = ben.game_id, ben.view.hand[0]
    cases = [
        (ana, PlayMove(game_id, 1, ana.view.hand[0]), "not your turn"),
        (ben, PlayMove(game_id, 1, ana.view.hand[0]), "cannot play that card"),
        (ben, PlayMove(game_id, 1), "cannot play that card"),
        (ben, PlayMove(game_id, 2, lead_card), "not being played"),
        (ben, PlayMove("an earlier game", 1, lead_card), "is over"),
        (cy, PlayMove(game_id, 1, lead_card), "only watching"),
        (dee, PlayMove(game_id, 1, lead_card), "not at a table"),
    ]
    for client, move, expected_reason in cases:
        assert expected_reason in await client.send_command(move), move
    assert "only watching" in await cy.perform_action(TableAction.RESIGN)
    assert "by itself" in await ben.request_run_mode("to-end")
    assert ana.view.plays == ()
    assert not await ben.send_command(PlayMove(game_id, 1, lead_card))
    assert "not your turn" in await ben.send_command(PlayMove(game_id, 1, lead_card))
    assert ana.view.plays == (lead_card,)


async def test_malformed_lines_are_rejected_and_game_continues(harness):
    ana, ben = await harness.seat_two_players()
    move = {"game_id": ben.game_id, "trick_number": 1, "card": str(ben.view.hand[0])}
    invalid_fields = [{"trick_number": True}, {"trick_number": "1"}, {"card": "1X"}, {"card": 5}]
    lines = [
        *(json.dumps({"PlayMove": move | field}).encode() for field in invalid_fields),
        *(b"", b"\xff", b"null", b"[" * 900, b"{}", b'{"PlayMove":[]}', b'{"TableStatus":{}}'),
        COMMAND_CODEC.encode_line(protocol.JoinTable("x", Rules()))
        .replace(b'"down":3', b'"down":99')
        .strip(),
        COMMAND_CODEC.encode_line(protocol.JoinTable("x", Rules(), -1)).strip(),
    ]
    assert (await ben.send_command(b"null\n")).startswith("invalid command: ")
    for line in lines:
        assert await ben.send_command(line + b"\n"), line
    await play_trick(ana, ben)
    assert ana.view.tricks == 1


async def test_overlong_line_closes_only_sender_connection(harness):
    ana, ben = await harness.seat_two_players()
    ana.sock.sendall(b"x" * 5000)
    await wait_until_async(ana.serve_task.done)
    assert not await ben.play_move()
