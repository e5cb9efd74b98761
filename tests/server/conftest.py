import shutil
import signal

import pytest

from tests.support.client import generate_key
from tests.support.serving import ServerProcess, build_ssh_command, create_key_file
from tests.support.terminal import wait_until


@pytest.fixture(autouse=True)
def required_tools():
    if not (shutil.which("ssh") and shutil.which("ps")):
        pytest.skip("the server's tests need ssh and ps: install openssh-client and procps")


@pytest.fixture
def server_factory(tmp_path):
    """Starts a server for one test, which takes a second. Prefer a server from the pool."""
    servers = []

    def start_server(*options, **limits):
        servers.append(ServerProcess(tmp_path / "served", *options, should_warm_up=False, **limits))
        return servers[-1]

    yield start_server
    for server in servers:
        server.stop()
    assert [server.log for server in servers if "Traceback" in server.log] == []


@pytest.fixture(scope="package")
def running_servers():
    servers = {}
    yield servers
    for server in servers.values():
        server.stop()


@pytest.fixture
def server_pool(running_servers, tmp_path_factory):
    """Returns a pooled server by name, with a cleared log, once it has no visitors.

    Its clock moves only when a test advances it. Its tables and files persist, so each test must
    use its own keys and table names.
    """
    acquired_servers = []

    def acquire_server(name, *options, should_warm_up=False, **limits):
        if name not in running_servers:
            home = tmp_path_factory.mktemp(name) / "served"
            running_servers[name] = ServerProcess(
                home, *options, has_fake_clock=True, should_warm_up=should_warm_up, **limits
            )
        server = running_servers[name]
        wait_until(lambda: server.is_empty)
        server.clear_log()
        acquired_servers.append(server)
        return server

    yield acquire_server
    assert [server.log for server in acquired_servers if "Traceback" in server.log] == []


@pytest.fixture
def server(server_pool):
    """A pooled server with the default settings."""
    return server_pool("default", should_warm_up=True)


@pytest.fixture
def small_server(server_pool):
    """A pooled server with one visitor slot and low limits."""
    limits = {
        "max_channels_per_connection": 1,
        "max_columns": 100,
        "max_lines": 30,
        "input_burst_bytes": 1000,
        "traffic_burst_bytes": 50_000,
        "max_output_backlog_bytes": 5000,
    }
    return server_pool("small", "--max-visitors", 1, **limits)


@pytest.fixture
def authorized_keys_server(server_pool, tmp_path_factory):
    """Writes the given text to a pooled server's `keys_file`, and returns it after the reload."""
    keys_file = tmp_path_factory.getbasetemp() / "authorized_keys"
    keys_file.write_bytes(generate_key().export_public_key())
    server = server_pool("authorized_keys", "--authorized-keys", keys_file)
    server.keys_file = keys_file

    def set_authorized_keys(text):
        reload_count = server.log.count("read the authorized keys again")
        keys_file.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for_log("read the authorized keys again", reload_count + 1)
        return server

    return set_authorized_keys


@pytest.fixture
def ssh_client(start_terminal):
    """Starts the OpenSSH client on a pty."""

    def start_client(server, *arguments, key=None, flags=("-t",), **terminal_options):
        return start_terminal(
            command=build_ssh_command(server.port, *arguments, key=key, flags=flags),
            **terminal_options,
        )

    return start_client


@pytest.fixture
def key_path(tmp_path):
    return create_key_file(tmp_path / "ana")
