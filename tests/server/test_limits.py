"""The server's limits on visitors, time, input, output, CPU and disk."""

import asyncio
import os
import signal
import socket
from contextlib import suppress

import asyncssh
import pytest

from peace_tui.server.private_apis import count_unsent_bytes
from peace_tui.server.resource_limits import DiskQuotas, LoadMeter
from peace_tui.server.settings import MEGABYTE, ServerLimits
from peace_tui.ui.widgets.animation import MIN_ANIMATION_INTERVAL_SECONDS
from tests.support.client import (
    connect_client,
    open_game,
    read_until,
    read_until_displayed,
    wait_for_log,
)
from tests.support.clock import FileClock
from tests.support.terminal import TIMEOUT_SECONDS, wait_until


def test_full_server_rejects_visitor_until_slot_is_released(small_server, ssh_client):
    first_client = ssh_client(small_server).wait_for_text("Quit")
    assert ssh_client(small_server).wait_for_text("the server is full").wait_for_exit() == 1
    first_client.send_keys("q").wait_for_exit()
    ssh_client(small_server).wait_for_text("Quit")


def test_serve_options_apply_to_visitors(server_factory, ssh_client, key_path):
    options = ("--max-per-address", 2, "--max-tables", 1, "--public-name", "cards.example.org:22")
    server = server_factory(*options, max_disk_bytes=1)
    assert "To play:  ssh cards.example.org" in server.log
    guest = ssh_client(server, "war", "--table", "one")
    guest.wait_for_text("ssh -t cards.example.org war --table")
    unsaved_client = ssh_client(server, key=key_path)
    unsaved_client.wait_for_text("Not saving: this server has no room")
    unsaved_client.send_keys(" ").wait_for_text("Trick 1")
    for user_name in ("ana", ""):
        excess_client = ssh_client(server, flags=("-t", "-l", user_name), size=(200, 5))
        excess_client.wait_for_text("Sorry, too many connections from your address").wait_for_exit()
    unsaved_client.send_keys("q").wait_for_exit()

    def is_new_table_rejected():
        return (
            "no room for another table" in server.run_ssh("war --table two", flags=["-tt"]).stdout
        )

    wait_until(is_new_table_rejected, lambda: server.log)
    assert guest.send_keys("q").wait_for_exit() == 0


async def test_channel_over_connection_limit_is_rejected(small_server):
    async with connect_client(small_server) as connection:
        first_game = await open_game(connection)
        with pytest.raises(asyncssh.ChannelOpenError, match="Sorry, too many games"):
            await open_game(connection)
        first_game.stdin.write(b"q")
        await first_game.wait()
        await open_game(connection)


async def test_channel_limit_exempts_only_one_closing_channel(small_server):
    async with connect_client(small_server) as connection:
        for _ in range(2):
            game = await open_game(connection)
            # Simulate a close reply that is still in transit.
            game.channel._close_send = lambda: None
            game.stdin.write(b"q")
            await game.wait()
        with pytest.raises(asyncssh.ChannelOpenError, match="Sorry, too many games"):
            await open_game(connection)


def test_login_timeout_disconnects_silent_client(server):
    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT_SECONDS) as client_socket:
        assert client_socket.recv(4) == b"SSH-"
        server.clock.advance(ServerLimits().login_timeout_seconds + 1)
        assert b"login took too long" in client_socket.makefile("rb").read()


async def test_login_timeout_restarts_after_game_ends(server):
    async with (
        connect_client(server) as idle_connection,
        connect_client(server) as active_connection,
    ):
        game = await open_game(active_connection)
        server.clock.advance(ServerLimits().login_timeout_seconds + 1)
        await asyncio.wait_for(idle_connection.wait_closed(), TIMEOUT_SECONDS)
        game.stdin.write(b"q")
        await game.wait()
        server.clock.advance(ServerLimits().login_timeout_seconds - 1)
        await open_game(active_connection)
    assert server.log.count("no game was opened in time") == 1


def test_idle_timeout_restarts_on_each_key(server, ssh_client, key_path):
    idle_client = ssh_client(server).wait_for_text("Quit")
    active_client = ssh_client(server, key=key_path).wait_for_text("Quit")
    server.clock.advance(29 * 60)
    active_client.send_keys(" ").wait_for_text("Trick 1")
    server.clock.advance(2 * 60)
    assert idle_client.wait_for_text("no key was pressed").wait_for_exit() == 0
    assert idle_client.is_restored
    active_client.send_keys(" ").wait_for_text("Trick 2")
    server.clock.advance(31 * 60)
    active_client.wait_for_text("no key was pressed")


async def test_input_and_traffic_token_buckets_refill_over_time(small_server):
    server = small_server
    async with connect_client(server) as connection:
        game = await open_game(connection)
        for _ in range(4):
            connection.send_debug("x" * 30_000)
            game.stdin.write(b"\x1b[200~" + b"x" * 800 + b"\x1b[201~\x0c")
            await read_until(game, b"Quit")
            server.clock.advance(1)
        game.stdin.write(b"x" * 1001)  # one byte over small_server's burst limit
        await read_until(game, b"faster than anyone types")


def test_load_meter_is_busy_only_while_frame_rate_exceeds_limit(tmp_path):
    clock = FileClock(tmp_path / "clock")
    load_meter = LoadMeter(100, clock)
    for _ in range(200):
        load_meter.record_frame()
        clock.advance(1 / 90)
    assert not load_meter.is_busy()
    for _ in range(500):
        load_meter.record_frame()
    assert load_meter.is_busy()
    clock.advance(1)
    assert not load_meter.is_busy()


@pytest.mark.parametrize("cpu_count", [1, 2])
def test_reserve_animation_grants_two_simultaneous_requests_per_cpu(tmp_path, cpu_count):
    clock = FileClock(tmp_path / "clock")
    load_meter = LoadMeter(ServerLimits().frames_per_cpu_second * cpu_count, clock)
    for _ in range(3):
        assert sum(load_meter.reserve_animation() for _ in range(100)) == 2 * cpu_count
        clock.advance(1)


def test_reserve_animation_always_succeeds_for_single_visitor(tmp_path):
    clock = FileClock(tmp_path / "clock")
    load_meter = LoadMeter(ServerLimits().frames_per_cpu_second, clock)
    for _ in range(50):
        assert load_meter.reserve_animation()
        clock.advance(MIN_ANIMATION_INTERVAL_SECONDS)


def test_window_size_is_clamped_to_limit(small_server, ssh_client, key_path):
    visitor = ssh_client(small_server, key=key_path, size=(120, 40)).wait_for_text("at most 100x30")
    assert "Quit" in visitor.screen.display[29]


async def test_input_flood_closes_only_its_own_session(server):
    async with (
        connect_client(server) as flood_connection,
        connect_client(server) as normal_connection,
    ):
        flood_game = await open_game(flood_connection)
        normal_game = await open_game(normal_connection)
        flood_game.stdin.write(b"x" * MEGABYTE)
        await read_until(flood_game, b"faster than anyone types")
        normal_game.stdin.write(b"w")
        await read_until_displayed(normal_game, "in limbo")


async def test_transport_level_flood_closes_connection(server):
    async with connect_client(server) as connection:
        for _ in range(100):
            connection.send_debug("x" * 30_000)
        await wait_for_log(server, "too much, too fast")
        await connection.wait_closed()
    assert server.process.poll() is None


async def test_oversized_environment_closes_connection(server):
    async with connect_client(server) as connection:
        with suppress(asyncssh.Error):  # The connection may close before the game opens.
            await connection.create_process(term_type="xterm", env={"LANG": "x" * 70_000})
        await wait_for_log(server, "too large an environment")
    wait_until(lambda: not server.game_pids)


async def test_output_pauses_while_client_is_not_reading_and_then_resumes(server_factory):
    server = server_factory(max_output_backlog_bytes=150_000)
    async with connect_client(server) as connection:
        game = await open_game(connection, window=4096, term_size=(200, 60))
        game.channel.pause_reading()
        for _ in range(100):
            game.stdin.write(b"\x0c")  # ctrl+l repaints the screen, which is over 10 KB.
            await asyncio.sleep(0.01)  # Otherwise all repaints would merge into one frame.
        game.stdin.write(b"w")
        game.channel.resume_reading()
        await read_until_displayed(game, "in limbo", size=(200, 60))
    assert "stopped reading" not in server.log


async def test_output_backlog_over_limit_closes_connection(small_server):
    server = small_server
    async with connect_client(server) as connection:
        game = await open_game(connection, window=4096, term_size=(200, 60))
        game.channel.pause_reading()
        game.stdin.write(b"\x0c" * 9)
        await wait_for_log(server, "stopped reading")
        await wait_for_log(server, " left ")
    assert not server.game_pids


async def test_count_unsent_bytes_counts_all_data_queued_for_stalled_peer(server):
    async with connect_client(server) as connection:
        assert count_unsent_bytes(connection) == 0
        os.kill(server.pid, signal.SIGSTOP)  # so that nothing drains the socket
        try:
            for _ in range(1000):  # 30 MB, which overflows the kernel's socket buffers
                connection.send_debug("x" * 30_000)
            initial_bytes = count_unsent_bytes(connection)
            assert initial_bytes > ServerLimits().max_output_backlog_bytes
            for _ in range(100):
                connection.send_debug("x" * 30_000)
            added_bytes = count_unsent_bytes(connection) - initial_bytes
            assert added_bytes == pytest.approx(100 * 30_000, rel=0.05)
        finally:
            os.kill(server.pid, signal.SIGCONT)
            connection.abort()


def test_missed_keepalives_close_connection(server_factory, ssh_client):
    server = server_factory(keepalive_interval_seconds=0.3)
    visitor = ssh_client(server).wait_for_text("Quit")
    os.kill(visitor.pid, signal.SIGSTOP)
    server.wait_for_log("left")
    wait_until(lambda: not server.game_pids)


def test_disk_quotas_fit_100_visitors_in_small_limit(tmp_path):
    quotas = DiskQuotas(tmp_path, ServerLimits(max_disk_bytes=20 * MEGABYTE))
    quota_sizes = [quotas.reserve_file(f"key{index}").quota_bytes for index in range(100)]
    assert min(quota_sizes) >= 64 * 1024
    assert sum(quota_sizes) <= 20 * MEGABYTE


def test_release_file_counts_actual_size_instead_of_quota(tmp_path):
    quotas = DiskQuotas(tmp_path, ServerLimits(max_visitors=1, max_disk_bytes=MEGABYTE))
    ana_file = quotas.reserve_file("ana")
    assert ana_file.quota_bytes == MEGABYTE
    assert quotas.reserve_file("ben") is None
    ana_file.path.write_bytes(bytes(MEGABYTE // 4))
    quotas.release_file(ana_file)
    assert quotas.reserve_file("ben").quota_bytes == 3 * MEGABYTE // 4
    assert quotas.reserve_file("ana").quota_bytes == MEGABYTE // 4
