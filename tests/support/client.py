"""An in-process SSH client, for requests that the `ssh` command cannot send."""

import asyncio

import asyncssh
import pyte

from tests.support.terminal import TIMEOUT_SECONDS


def generate_key():
    return asyncssh.generate_private_key("ssh-ed25519")


def connect_client(server, keys=None, **options):
    default_options = {"known_hosts": None, "agent_path": None, "config": None, "username": "ana"}
    # A password makes asyncssh try keyboard-interactive authentication, which guests use.
    return asyncssh.connect(
        "127.0.0.1", server.port, client_keys=keys, password="", **default_options | options
    )


async def open_game(connection, command="war --seed 7", **options):
    """Run `command` on `connection`, and return the process once its first frame has arrived."""
    default_options = {"term_type": "xterm", "term_size": (80, 24), "encoding": None}
    process = await connection.create_process(command, **default_options | options)
    await read_until(process, b"Quit")
    return process


async def read_until(process, text):
    """Read from `process` until the raw output contains `text`, and return that output."""
    output = b""
    while text not in output:
        data = await asyncio.wait_for(process.stdout.read(65536), TIMEOUT_SECONDS)
        assert data, output[-200:]
        output += data
    return output


async def read_until_displayed(process, text, size=(80, 24)):
    """Read until an emulated screen shows `text`, since a frame omits unchanged cells."""
    screen = pyte.Screen(*size)
    stream = pyte.ByteStream(screen)
    while not any(text in row for row in screen.display):
        data = await asyncio.wait_for(process.stdout.read(65536), TIMEOUT_SECONDS)
        assert data, "\n".join(screen.display)
        stream.feed(data)


async def wait_for_log(server, text, count=1):
    await asyncio.to_thread(server.wait_for_log, text, count)
