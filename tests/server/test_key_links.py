"""Key links, which let one user log in with several keys."""

import re
from pathlib import Path

import pytest

from peace_tui.lobby.protocol import CommandRejectedError
from peace_tui.server.key_links import KeyLinkStore
from peace_tui.server.settings import ServerLimits
from tests.support.clock import FileClock
from tests.support.serving import create_key_file, get_key_id

ANA_KEY_ID, BEN_KEY_ID, CAT_KEY_ID = "a" * 64, "b" * 64, "c" * 64
ADDRESS = "127.0.0.1"


@pytest.fixture
def second_key_path(tmp_path):
    return create_key_file(tmp_path / "laptop")


@pytest.fixture
def clock(tmp_path):
    return FileClock(tmp_path / "clock")


def request_link_code(server, key):
    output = server.run_ssh("link", key=key).stdout
    return re.search(rf"^ssh -p {server.port} 127.0.0.1 link (\w+)$", output, re.MULTILINE)[1]


def test_linked_key_shares_games_until_unlinked(server, ssh_client, key_path, second_key_path):
    client = ssh_client(server, "war", "--seed", "7", key=key_path)
    client.wait_for_text("Trick 0")
    client.send_keys("  q").wait_for_exit()
    second_key_client = ssh_client(server, "peace", "--seed", "8", key=second_key_path)
    second_key_client.wait_for_text("Trick 0")
    second_key_client.send_keys(" ")
    second_key_client.wait_for_text("Trick 1")
    code = request_link_code(server, key_path)
    assert server.run_ssh("link", code.upper(), key=second_key_path).returncode == 0
    assert second_key_client.wait_for_text("your key has been linked").wait_for_exit() == 0

    first_client = ssh_client(server, key=key_path).wait_for_text("Trick 2")
    second_client = ssh_client(server, key=second_key_path)
    second_client.wait_for_text("Trick 2")
    second_client.send_keys(" ").wait_for_text("Trick 3")
    first_client.wait_for_text("you have connected again")

    assert "not linked" in server.run_ssh("unlink", key=key_path).stderr
    assert server.run_ssh("unlink", key=second_key_path).returncode == 0
    assert second_client.wait_for_text("your key has been unlinked").wait_for_exit() == 0
    ssh_client(server, key=second_key_path).wait_for_text("[Peace]", "Trick 1")
    ssh_client(server, key=key_path).wait_for_text("[War]", "Trick 3")


def test_link_that_would_separate_linked_keys_is_rejected(
    server, key_path, second_key_path, tmp_path
):
    third_key_path = create_key_file(tmp_path / "phone")
    server.run_ssh("link", request_link_code(server, key_path), key=second_key_path)
    code = request_link_code(server, third_key_path)
    for key, expected_error in [
        (key_path, "other keys are linked to this one"),
        (second_key_path, "this key is linked already"),
    ]:
        result = server.run_ssh("link", code, key=key)
        assert result.returncode == 1
        assert expected_error in result.stderr
    code = request_link_code(server, second_key_path)
    assert server.run_ssh("link", code, key=third_key_path).returncode == 0
    store = KeyLinkStore(server.home / "links", ServerLimits(), server.clock)
    key_ids = map(get_key_id, (key_path, second_key_path, third_key_path))
    assert set(map(store.resolve_user_id, key_ids)) == {get_key_id(key_path)}


def test_link_on_full_server_succeeds_and_shares_seat(
    small_server, ssh_client, key_path, second_key_path
):
    server = small_server
    client = ssh_client(server, "duel", "--table", "kitchen", key=key_path)
    client.wait_for_text("Waiting for a friend")
    code = request_link_code(server, key_path)
    assert server.run_ssh("link", code, key=second_key_path).returncode == 0
    ssh_client(server, key=second_key_path).wait_for_text("Waiting for a friend", "kitchen")
    assert code not in server.log


def test_link_by_guest_is_rejected_without_consuming_code(server, key_path, second_key_path):
    code = request_link_code(server, key_path)
    for command in (["link"], ["link", code], ["unlink"]):
        result = server.run_ssh(*command)
        assert (result.returncode, result.stdout) == (1, "")
        assert "ssh-keygen" in result.stderr
    assert server.run_ssh("link", code, "again", key=second_key_path).returncode == 2
    assert server.run_ssh("link", code, key=second_key_path).returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="filling the disk needs /dev/full")
def test_link_after_write_error_can_be_retried(server, key_path, second_key_path):
    code = request_link_code(server, key_path)
    (server.home / "links.new").symlink_to("/dev/full")
    result = server.run_ssh("link", code, key=second_key_path)
    (server.home / "links.new").unlink()
    assert "No space left" in result.stderr
    assert server.run_ssh("link", code, key=second_key_path).returncode == 0


def test_corrupt_link_file_rejects_games_until_unlinked(server, key_path, second_key_path):
    server.run_ssh("link", request_link_code(server, key_path), key=second_key_path)
    (server.home / "links" / get_key_id(second_key_path)).write_text("../tables")
    assert "link is damaged" in server.run_ssh("text", key=second_key_path).stderr
    assert server.run_ssh("unlink", key=second_key_path).returncode == 0
    assert server.run_ssh("text", key=second_key_path).returncode == 0


async def test_link_code_is_single_use_and_expires_after_ten_minutes(tmp_path, clock):
    store = KeyLinkStore(tmp_path / "links", ServerLimits(), clock)
    code = store.create_code(ANA_KEY_ID)
    clock.advance(599)
    with pytest.raises(CommandRejectedError, match="that person already"):
        await store.link_key(ANA_KEY_ID, code, ADDRESS)
    await store.link_key(BEN_KEY_ID, code, ADDRESS)
    with pytest.raises(CommandRejectedError, match="wrong, used or expired"):
        await store.link_key(CAT_KEY_ID, code, ADDRESS)
    code = store.create_code(ANA_KEY_ID)
    clock.advance(601)
    with pytest.raises(CommandRejectedError, match="wrong, used or expired"):
        await store.link_key(CAT_KEY_ID, code, ADDRESS)
    assert [store.resolve_user_id(key) for key in (ANA_KEY_ID, BEN_KEY_ID, CAT_KEY_ID)] == [
        ANA_KEY_ID,
        ANA_KEY_ID,
        CAT_KEY_ID,
    ]


async def test_link_key_stores_user_id_so_links_do_not_chain(tmp_path, clock):
    store = KeyLinkStore(tmp_path / "links", ServerLimits(), clock)
    await store.link_key(BEN_KEY_ID, store.create_code(ANA_KEY_ID), ADDRESS)
    await store.link_key(CAT_KEY_ID, store.create_code(BEN_KEY_ID), ADDRESS)
    await store.unlink_key(BEN_KEY_ID)
    assert [store.resolve_user_id(key) for key in (ANA_KEY_ID, BEN_KEY_ID, CAT_KEY_ID)] == [
        ANA_KEY_ID,
        BEN_KEY_ID,
        ANA_KEY_ID,
    ]


@pytest.mark.parametrize(
    "attempts",
    [
        [(BEN_KEY_ID, f"address {index}") for index in range(5)],
        [(f"key {index}", ADDRESS) for index in range(20)],
        [(f"key {index}", f"address {index}") for index in range(1000)],
    ],
    ids=["one key", "one address", "many addresses"],
)
async def test_too_many_wrong_codes_block_linking_for_ten_minutes(tmp_path, clock, attempts):
    store = KeyLinkStore(tmp_path / "links", ServerLimits(), clock)
    for key_id, address in attempts:
        with pytest.raises(CommandRejectedError, match="wrong, used or expired"):
            await store.link_key(key_id, "guess", address)
    clock.advance(300)
    code = store.create_code(ANA_KEY_ID)
    with pytest.raises(CommandRejectedError, match="too many wrong codes"):
        await store.link_key(BEN_KEY_ID, code, ADDRESS)
    clock.advance(301)
    await store.link_key(BEN_KEY_ID, code, ADDRESS)
    assert store.resolve_user_id(BEN_KEY_ID) == ANA_KEY_ID


async def test_codes_and_links_over_limit_are_rejected(tmp_path, clock):
    store = KeyLinkStore(tmp_path / "links", ServerLimits(max_key_links=1, max_link_codes=1), clock)
    store.create_code(ANA_KEY_ID)
    code = store.create_code(ANA_KEY_ID)
    with pytest.raises(CommandRejectedError, match="too many link codes"):
        store.create_code(BEN_KEY_ID)
    await store.link_key(BEN_KEY_ID, code, ADDRESS)
    code = store.create_code(ANA_KEY_ID)
    with pytest.raises(CommandRejectedError, match="no room"):
        await store.link_key(CAT_KEY_ID, code, ADDRESS)
    await store.unlink_key(BEN_KEY_ID)
    await store.link_key(CAT_KEY_ID, code, ADDRESS)
    assert store.resolve_user_id(CAT_KEY_ID) == ANA_KEY_ID
