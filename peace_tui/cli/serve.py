"""Host the game as an SSH server. Visitors need no account.

An SSH key identifies a visitor's history. A visitor without one is a guest.
"""

import logging
import re
import socket
import sys
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path
lazy import asyncio
lazy import tempfile

from peace_tui.arguments import CommandParser, make_argument_type
from peace_tui.errors import CommandError, quote_truncated
from peace_tui.options import parse_int
from peace_tui.play.controller import EMPTY_TABLE_TTL_HOURS
from peace_tui.server.settings import (
    DEFAULT_AWAY_MINUTES,
    MEGABYTE,
    PublicAddress,
    ServerLimits,
    ServerSettings,
    format_socket_address,
)
from peace_tui.store.paths import get_data_directory
lazy from peace_tui.server.listener import run_server
lazy from peace_tui.server.state import logger


def add_options(parser: CommandParser) -> None:
    def add_integer_option(
        option_name: str, default: float, help_text: str, minimum: int = 1, maximum: int = 10**6
    ) -> None:
        parser.add_argument(
            option_name,
            type=make_argument_type(partial(parse_int, minimum=minimum, maximum=maximum)),
            default=int(default),
            metavar="N",
            help=f"{help_text} (default: %(default)s)",
        )

    default_limits = ServerLimits()
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 opens it to the network (default: %(default)s)",
    )
    add_integer_option(
        "--port", 2222, "the port to listen on; 0 picks a free one", minimum=0, maximum=65535
    )
    parser.add_argument(
        "--public-name",
        type=make_argument_type(PublicAddress.parse),
        metavar="NAME[:PORT]",
        help="the address in commands that visitors share "
        "(default: the address that each connected to)",
    )
    parser.add_argument(
        "--authorized-keys",
        type=Path,
        metavar="FILE",
        help="admit only these keys, and no guests; SIGHUP reloads the file",
    )
    add_integer_option(
        "--max-visitors", default_limits.max_visitors, "concurrent visitors", maximum=10_000
    )
    add_integer_option(
        "--max-tables", default_limits.max_tables, "concurrent shared tables", maximum=10_000
    )
    add_integer_option(
        "--max-per-address",
        default_limits.max_connections_per_address,
        "connections per IP address",
    )
    add_integer_option(
        "--idle-minutes",
        default_limits.idle_timeout_seconds / 60,
        "idle timeout",
    )
    parser.add_argument(
        "--away-minutes",
        type=make_argument_type(_parse_minutes),
        default=DEFAULT_AWAY_MINUTES,
        metavar="M",
        help="each player's clock in a shared game; fractions are allowed (default: %(default)s)",
    )
    add_integer_option(
        "--disk-mb", default_limits.max_disk_bytes / MEGABYTE, "total disk quota for histories"
    )


def run_command(options: Namespace) -> int:
    if sys.platform == "win32":
        raise CommandError(
            "Windows cannot serve, since it cannot fork a process for each visitor; "
            "use Linux or macOS. Playing on a server with ssh works here"
        )
    try:
        tempfile.gettempdir()  # multiprocessing creates the fork server's socket in this directory.
    except OSError as error:
        raise CommandError(
            "the server needs a writable temporary directory; "
            "free some space, or set TMPDIR to a directory on another disk"
        ) from error
    # asyncssh refers to ciphers that cryptography has deprecated. The operator cannot fix that.
    with warnings.catch_warnings(action="ignore"):
        _ = run_server  # resolve the lazy import

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    limits = ServerLimits(
        max_visitors=options.max_visitors,
        max_tables=options.max_tables,
        max_connections_per_address=options.max_per_address,
        idle_timeout_seconds=60 * options.idle_minutes,
        away_timeout_seconds=60 * options.away_minutes,
        max_disk_bytes=MEGABYTE * options.disk_mb,
    )
    settings = ServerSettings(
        options.host,
        options.port,
        get_data_directory(),
        limits,
        options.authorized_keys,
        options.public_name,
    )
    print_banner = partial(_print_startup_banner, options.host, options.public_name)
    asyncio.run(run_server(settings, print_banner))
    return 0


def _parse_minutes(text: str) -> float:
    max_minutes = 60 * EMPTY_TABLE_TTL_HOURS
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+", text) and 0 < float(text) <= max_minutes):
        raise ValueError(
            f"{quote_truncated(text)} is not a number like 10 or 0.5, "
            f"above 0 and up to {max_minutes}"
        )
    return float(text)


def _print_startup_banner(
    host: str, public_address: PublicAddress | None, port: int, fingerprint: str
) -> None:
    is_wildcard_address = host in ("", "0.0.0.0", "::")
    host_name = socket.gethostname() if is_wildcard_address else host
    visitor_address = public_address or PublicAddress(host_name)
    print(
        f"Listening on {format_socket_address(host, port)}. "
        f"To play:  ssh {visitor_address.format_ssh_arguments(port)}\n"
        f"Host key: ED25519 {fingerprint}",
        flush=True,
    )
