"""The server's only uses of private library APIs. Each is covered by a test.

asyncssh reports a channel's write buffer but not the connection's, and does not count incoming
bytes; pyproject.toml bounds its version. multiprocessing restarts a fork server that has died, but
not one whose socket has been deleted from the temporary directory.
"""

import os
from collections.abc import Callable
from multiprocessing import forkserver, util
from pathlib import Path
from typing import Any

import asyncssh


def count_unsent_bytes(connection: asyncssh.SSHServerConnection) -> int:
    """Return the size of the output that `connection` has not yet written to its socket."""
    transport = connection._transport  # noqa: SLF001
    transport_bytes = transport.get_write_buffer_size() if transport else 0
    # While the transport's buffer is above its high-water mark, asyncssh queues packets itself.
    return transport_bytes + connection._deferred_bytes  # noqa: SLF001


def install_input_filter(
    connection: asyncssh.SSHServerConnection, should_accept: Callable[[int], bool]
) -> None:
    """Call `should_accept` with the size of each read, before decryption. False drops the data."""
    original_data_received = connection.data_received

    def filter_data(data: bytes, datatype: asyncssh.DataType = None) -> None:
        if should_accept(len(data)):
            original_data_received(data, datatype)

    connection.data_received = filter_data  # type: ignore[method-assign]


def abandon_fork_server() -> None:
    """Make the next fork start a new fork server. The old one exits with its last child."""
    fork_server: Any = forkserver._forkserver  # noqa: SLF001
    os.close(fork_server._forkserver_alive_fd)  # noqa: SLF001
    fork_server._forkserver_pid = None  # noqa: SLF001
    Path(util.get_temp_dir()).mkdir(mode=0o700, parents=True, exist_ok=True)
