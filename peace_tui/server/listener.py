"""The server's main loop, from startup to shutdown."""

import asyncio
import os
import resource
import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import asyncssh

from peace_tui.errors import CommandError, InputError
from peace_tui.lobby.clock import TimingConfig
from peace_tui.lobby.lobby import Lobby
from peace_tui.server.connection import SshConnection
from peace_tui.server.key_links import KeyLinkStore
from peace_tui.server.keys import load_host_key, read_authorized_keys, reload_authorized_keys
from peace_tui.server.process import find_daily_deal_in_subprocess, start_fork_server
from peace_tui.server.resource_limits import DiskQuotas, LoadMeter, TimeSource
from peace_tui.server.settings import ServerLimits, ServerSettings, format_socket_address
from peace_tui.server.ssh_session import SessionRegistry
from peace_tui.server.state import ServerState, logger
from peace_tui.store.server import TableStore

_DISCONNECT_GRACE_SECONDS = 1
_OPEN_FILES_PER_VISITOR = 5
_SPARE_OPEN_FILES = 100
_POLL_INTERVAL_SECONDS = 0.5
_SHUTDOWN_POLL_INTERVAL_SECONDS = 0.02


async def run_server(
    settings: ServerSettings,
    on_ready: Callable[[int, str], object],
    clock: TimeSource = time.monotonic,
) -> None:
    """Serve until SIGTERM or SIGINT.

    `on_ready` is called with the listening port and the host key's fingerprint.
    """
    # The fork server inherits SIG_IGN, so it survives a SIGHUP sent to the process group.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    data_directory = settings.data_directory
    limits = settings.limits
    authorized_keys_path = settings.authorized_keys_path
    authorized_keys = (
        read_authorized_keys(authorized_keys_path, logger.warning) if authorized_keys_path else None
    )
    host_key = _prepare_host_key(data_directory / "host_key")
    find_daily_deal = partial(find_daily_deal_in_subprocess, lock=asyncio.Lock())
    cpu_count = os.process_cpu_count() or 1
    with closing(TableStore(data_directory / "tables.db")) as store:
        state = ServerState(
            limits=limits,
            clock=clock,
            disk_quotas=DiskQuotas(data_directory / "visitors", limits),
            load_meter=LoadMeter(limits.frames_per_cpu_second * cpu_count, clock),
            lobby=Lobby(
                store,
                limits.max_tables,
                TimingConfig(clock, limits.away_timeout_seconds),
                find_daily_deal,
            ),
            key_links=KeyLinkStore(data_directory / "links", limits, clock),
            error_log_path=data_directory / "visitors" / "errors.log",
            authorized_keys=authorized_keys,
            public_address=settings.public_address,
        )
        registry = SessionRegistry(state)
        _raise_open_file_limit(limits)
        await state.lobby.start()
        listener = await _start_listener(settings.host, settings.port, host_key, state, registry)
        start_fork_server()
        stop_event = asyncio.Event()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, stop_event.set)
        loop.add_signal_handler(signal.SIGINT, stop_event.set)
        loop.add_signal_handler(signal.SIGHUP, _handle_sighup, authorized_keys_path, state)
        on_ready(listener.get_port(), host_key.get_fingerprint())
        addresses = [address for address, *_ in listener.get_addresses()]
        warning = format_exposure_warning(addresses, limits)
        if warning:
            logger.warning(warning)
        while not stop_event.is_set():
            state.lobby.update_timers()
            _enforce_connection_limits(state)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop_event.wait(), _POLL_INTERVAL_SECONDS)
        listener.close()
        await _shut_down_server(state, registry)


def _enforce_connection_limits(state: ServerState) -> None:
    for check_limits in list(state.connections.values()):
        check_limits()


def _handle_sighup(path: Path | None, state: ServerState) -> None:
    if not path:
        logger.info(
            "SIGHUP changes nothing, since there is no --authorized-keys file to read again"
        )
        return
    try:
        state.authorized_keys = reload_authorized_keys(path, logger.warning)
    except InputError as error:
        logger.warning(
            "the authorized keys cannot be read, so the old list stays in force: %s", error
        )
        return
    logger.info("read the authorized keys again")
    _enforce_connection_limits(state)


def format_exposure_warning(addresses: list[str], limits: ServerLimits) -> str | None:
    """Return a warning if one remote address could take every visitor slot, or else None."""
    is_loopback_only = all(ip_address(address).is_loopback for address in addresses)
    if limits.can_one_address_fill_server and not is_loopback_only:
        return (
            f"Other machines can connect, and one address can take all {limits.max_visitors} "
            "visitor slots. That suits a class behind one router; on the internet, lower "
            "--max-per-address."
        )
    return None


async def _start_listener(
    host: str, port: int, host_key: asyncssh.SSHKey, state: ServerState, registry: SessionRegistry
) -> asyncssh.SSHAcceptor:
    try:
        return await asyncssh.listen(
            host,
            port,
            server_factory=lambda: SshConnection(state, registry),
            server_host_keys=[host_key],
            backlog=state.limits.max_connections,
            config=None,
            encoding=None,
            line_editor=False,
            agent_forwarding=False,
            x11_forwarding=False,
            password_auth=False,
            gss_host=None,
            # A small packet could otherwise decompress to a huge one in the shared front end.
            compression_algs=["none"],
            # Elliptic curves only: older key exchanges block the front end for up to a second.
            kex_algs="*25519*,ecdh-sha2-nistp*",
            # Many clients may log in at once. SshConnection enforces the connection limit and
            # the login timeout itself, so that it can send the reason.
            max_startups=None,
            max_auth_tries=state.limits.max_auth_attempts,
            login_timeout=0,
            keepalive_interval=state.limits.keepalive_interval_seconds,
            keepalive_count_max=state.limits.max_missed_keepalives,
        )
    except OSError as error:
        # asyncio's message for a failed bind is verbose. A failed DNS lookup has a negative errno.
        if error.errno and error.errno > 0:
            reason = os.strerror(error.errno)
        else:
            reason = error.strerror or str(error)
        address = format_socket_address(host, port)
        raise CommandError(
            f"cannot listen on {address}: {reason}; try another --port or --host"
        ) from error


async def _shut_down_server(state: ServerState, registry: SessionRegistry) -> None:
    state.is_closing = True
    await state.lobby.stop()
    for session in list(registry.sessions):
        session.request_close("the server is stopping")
    while registry.sessions:
        await asyncio.sleep(_SHUTDOWN_POLL_INTERVAL_SECONDS)
    # This follows the sessions, since each may submit a daily attempt as it ends.
    await state.lobby.daily_service.stop()
    # Clients disconnect by themselves once they have read the exit message.
    with suppress(TimeoutError):
        async with asyncio.timeout(_DISCONNECT_GRACE_SECONDS):
            while state.connections:
                await asyncio.sleep(_SHUTDOWN_POLL_INTERVAL_SECONDS)
    for connection in list(state.connections):
        connection.abort()


def _prepare_host_key(path: Path) -> asyncssh.SSHKey:
    """Load or generate the host key. Raises CommandError on failure."""
    try:
        return load_host_key(path)
    except OSError as error:
        raise CommandError(
            f"cannot read or create the host key {path}: {error.strerror}"
        ) from error
    except asyncssh.KeyImportError as error:
        raise CommandError(f"{path} is not a private key; restore it, or delete it") from error


def _raise_open_file_limit(limits: ServerLimits) -> None:
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    visitor_file_count = _OPEN_FILES_PER_VISITOR * limits.max_visitors
    required_count = limits.max_connections + visitor_file_count + _SPARE_OPEN_FILES
    # A negative limit means unlimited.
    if hard_limit >= 0:
        required_count = min(required_count, hard_limit)
    if 0 <= soft_limit < required_count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (required_count, hard_limit))
