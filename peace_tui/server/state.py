"""The state that all connections share, and the user ID of an authenticated client."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import asyncssh

from peace_tui.lobby.lobby import Lobby
from peace_tui.server.key_links import KeyLinkStore
from peace_tui.server.resource_limits import DiskQuotas, LoadMeter, TimeSource
from peace_tui.server.settings import PublicAddress, ServerLimits

logger = logging.getLogger("peace")


@dataclass(kw_only=True)
class ServerState:
    limits: ServerLimits
    clock: TimeSource
    disk_quotas: DiskQuotas
    load_meter: LoadMeter
    lobby: Lobby
    key_links: KeyLinkStore
    error_log_path: Path
    authorized_keys: asyncssh.SSHAuthorizedKeys | None
    public_address: PublicAddress | None
    is_closing: bool = False
    connections: dict[asyncssh.SSHServerConnection, Callable[[], None]] = field(
        default_factory=dict
    )
    """Maps each connection to its limit check, which the server calls twice per second."""
    connection_counts: Counter[str] = field(default_factory=Counter)
    """The number of open connections from each address."""


class Login(NamedTuple):
    key_id: str | None
    """None for a guest."""
    user_name: str
    address: str
    log_label: str
