"""Fuzz test: random commands, restarts and disk outages never leak a hand or lose a move."""

import random
from collections import defaultdict
from contextlib import AsyncExitStack

import pytest

from peace_tui.lobby import shared_table
from peace_tui.lobby.names import make_guest_user_id
from peace_tui.lobby.protocol import LeaveTable, TableAction, TableStatus
from peace_tui.store.server import SharedResult

USER_IDS_BY_NAME = {"ana": "key a", "ben": "key b", "cy": "key c", "gus": make_guest_user_id()}


async def send_random_command(rng, client, mode):
    roll = rng.random()
    if roll < 0.2 or not client.connection.is_subscribed:
        await client.join_table("kitchen", mode)
    elif roll < 0.65:
        await client.play_move()
    elif roll < 0.95:
        favored_actions = [TableAction.CLAIM, TableAction.RESIGN, *[TableAction.REMATCH] * 4]
        await client.perform_action(rng.choice([*favored_actions, *TableAction]))
    else:
        await client.send_command(LeaveTable(rng.random() < 0.3))


@pytest.mark.parametrize(("seed", "mode"), [(2, "duel"), (3, "war")])
async def test_random_commands_keep_hands_private_and_games_consistent(
    start_lobby, monkeypatch, seed, mode
):
    monkeypatch.setattr(shared_table, "generate_seed", lambda is_secret: rng.getrandbits(64))
    rng = random.Random(seed)
    harness = await start_lobby()
    outage = AsyncExitStack()
    connected_clients = {}
    all_clients = []
    finished_game_ids = set()
    while len(finished_game_ids) < 3:
        finished_game_ids |= {
            result.game_id
            for client in connected_clients.values()
            for result in client.get_messages(SharedResult)
        }
        roll = rng.random()  # The thresholds below are cumulative probabilities.
        (name,) = rng.choices(list(USER_IDS_BY_NAME), weights=(3, 3, 1, 3))
        if roll < 0.01:
            for client in connected_clients.values():
                client.get_messages(TableStatus)
            await outage.aclose()
            harness = await start_lobby()
            connected_clients = {}
        elif roll < 0.04:
            await outage.aclose()
            await outage.enter_async_context(harness.simulate_full_disk())
        elif roll < 0.2:
            await outage.aclose()
            await harness.advance_time(rng.choice([0, 1, 11]))
        elif name not in connected_clients:
            connected_clients[name] = await harness.reconnect_client(
                name, user_id=USER_IDS_BY_NAME[name]
            )
            all_clients.append(connected_clients[name])
        elif roll < 0.26:
            await connected_clients[name].disconnect(is_intentional=rng.random() < 0.5)
            connected_clients.pop(name).get_messages(TableStatus)
        else:
            await send_random_command(rng, connected_clients[name], mode)
    await outage.aclose()

    hand_viewers, play_histories, end_events = defaultdict(set), defaultdict(set), defaultdict(set)
    for client in all_clients:
        trick_counts = {}
        client.get_messages(TableStatus)
        for game_id, view in client.view_history:
            if view.hand:
                hand_viewers[game_id, view.seat].add(client.connection.name)
            assert view.tricks >= trick_counts.get(game_id, 0)
            trick_counts[game_id] = view.tricks
            play_histories[game_id].add(view.plays)
            if view.end:
                end_events[game_id].add(view.end)
        for result in client.get_messages(SharedResult):
            end_events[result.game_id].add(result.record.replay().end)
    assert all(len(values) == 1 for values in (*hand_viewers.values(), *end_events.values()))
    for histories in play_histories.values():
        assert all(plays == max(histories, key=len)[: len(plays)] for plays in histories)
