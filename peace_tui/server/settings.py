"""The server's settings and limits. The manual documents each value."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from peace_tui.errors import quote_truncated
from peace_tui.options import parse_int

DEFAULT_AWAY_MINUTES = 10
MEGABYTE = 2**20
_DEFAULT_SSH_PORT = 22
# A DNS name of at most 253 characters, or an IPv6 address in brackets, and an optional port.
_HOST_AND_PORT_PATTERN = re.compile(r"(\w[\w.-]{0,252}|\[[0-9a-fA-F:.]+\])(?::(.*))?", re.ASCII)


@dataclass(frozen=True)
class ServerLimits:
    """Resource limits. Only a few have a command-line option."""

    max_visitors: int = 100
    max_tables: int = 100
    max_connections_per_address: int = 120
    max_channels_per_connection: int = 4
    max_rejections_per_connection: int = 20
    max_auth_attempts: int = 50
    login_timeout_seconds: float = 30
    idle_timeout_seconds: float = 30 * 60
    away_timeout_seconds: float = DEFAULT_AWAY_MINUTES * 60
    keepalive_interval_seconds: float = 15
    max_missed_keepalives: int = 3
    max_columns: int = 400
    max_lines: int = 150
    input_bytes_per_second: int = 1024
    input_burst_bytes: int = 16 * 1024
    traffic_bytes_per_second: int = 128 * 1024
    traffic_burst_bytes: int = MEGABYTE
    max_environment_bytes: int = 64 * 1024
    max_output_backlog_bytes: int = MEGABYTE
    frames_per_cpu_second: int = 35
    """Frames per second per CPU, summed over all visitors, above which animations are skipped."""
    max_key_links: int = 10_000
    max_link_codes: int = 1000
    link_code_ttl_seconds: float = 10 * 60
    """How long a code is valid, and how long a wrong code counts toward the limits below."""
    max_wrong_codes_per_key: int = 5
    max_wrong_codes_per_address: int = 20
    max_wrong_codes: int = 1000
    max_disk_bytes_per_visitor: int = 5 * MEGABYTE
    max_disk_bytes: int = 1024 * MEGABYTE

    @property
    def max_connections(self) -> int:
        """The limit on open sockets, including those that will only be sent a rejection."""
        # The factor and the constant leave room for clients that are logging in or being rejected.
        return 2 * max(self.max_visitors, self.max_connections_per_address) + 100

    @property
    def can_one_address_fill_server(self) -> bool:
        return (
            self.max_connections_per_address * self.max_channels_per_connection >= self.max_visitors
        )


class PublicAddress(NamedTuple):
    """The host and port at which visitors reach the server, as shown in shareable commands."""

    host: str
    port: int | None = None
    """None means the listening port."""

    @classmethod
    def parse(cls, text: str) -> PublicAddress:
        """Parse `HOST[:PORT]`, where HOST may be an IPv6 address. Raises ValueError."""
        if text.count(":") > 1 and not text.startswith("["):
            return cls(str(ip_address(text)))
        match = _HOST_AND_PORT_PATTERN.fullmatch(text)
        if not match:
            raise ValueError(
                f"{quote_truncated(text)} is not a name like example.org or example.org:2222"
            )
        host, port = match.groups()
        host = host.strip("[]")
        if port is None:
            return cls(host)
        return cls(host, parse_int(port, minimum=1, maximum=65535))

    def format_ssh_arguments(self, listening_port: int) -> str:
        port = self.port or listening_port
        return self.host if port == _DEFAULT_SSH_PORT else f"-p {port} {self.host}"


@dataclass(frozen=True)
class ServerSettings:
    host: str
    port: int
    data_directory: Path
    limits: ServerLimits
    authorized_keys_path: Path | None = None
    public_address: PublicAddress | None = None


def format_socket_address(host: str, port: int) -> str:
    """Return `HOST:PORT`, with an IPv6 `host` in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
