"""Authentication, the authorized keys file, and the server's public address."""

import asyncio
from base64 import b64encode
from contextlib import AsyncExitStack
from hashlib import sha256
from pathlib import Path

import asyncssh
import pytest
from asyncssh.packet import String
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from peace_tui.cli import serve
from peace_tui.errors import InputError
from peace_tui.server.keys import read_authorized_keys
from peace_tui.server.listener import format_exposure_warning
from peace_tui.server.settings import PublicAddress, ServerLimits
from tests.support.client import connect_client, generate_key, open_game
from tests.support.serving import create_key_file


def format_public_key(key):
    return key.export_public_key().decode().strip()


async def test_100_simultaneous_logins_all_succeed(server):
    async with AsyncExitStack() as stack:
        logins = (
            stack.enter_async_context(connect_client(server, [generate_key()])) for _ in range(100)
        )
        assert len(await asyncio.gather(*logins)) == 100
    assert "refused" not in server.log


async def test_disconnect_while_channel_opens_logs_no_traceback(server):
    for _ in range(20):
        async with connect_client(server) as connection:
            open_task = asyncio.ensure_future(connection.create_process(term_type="xterm"))
            await asyncio.sleep(0)
            connection.disconnect(asyncssh.DISC_BY_APPLICATION, "gone")
            await asyncio.gather(open_task, return_exceptions=True)
    async with connect_client(server) as connection:
        await open_game(connection)
    assert "Traceback" not in server.log


async def test_authorized_keys_accept_only_listed_key_among_many_offered(
    server_factory, key_path, tmp_path
):
    server = server_factory("--authorized-keys", f"{key_path}.pub")
    unlisted_keys = [generate_key() for _ in range(12)]
    async with connect_client(server, [*unlisted_keys, str(key_path)]) as connection:
        await open_game(connection)
    for unlisted_key_path in (create_key_file(tmp_path / "ben"), None):
        assert server.run_ssh("text", key=unlisted_key_path).returncode == 255  # ssh failed
    server.wait_for_log("no authorized key", count=2)


async def test_authorized_key_options_are_enforced(authorized_keys_server):
    expected_by_options = {
        'expiry-time="20200101"': False,
        'From="192.0.2.*"': False,
        'expiry_time="20200101"': False,
        'expiry-time="29990101",from="127.0.0.1"': True,
        'restrict,command="echo a, b"': True,
    }
    keys = {options: generate_key() for options in expected_by_options}
    server = authorized_keys_server(
        "".join(f"{options} {format_public_key(key)}\n" for options, key in keys.items())
    )
    assert "line 3: the option 'expiry_time' is not supported" in server.log
    for options, key in keys.items():
        try:
            async with connect_client(server, [key]):
                is_authenticated = True
        except asyncssh.PermissionDenied:
            is_authenticated = False
        assert is_authenticated == expected_by_options[options], options


@pytest.mark.parametrize(
    "options", ["restrict", "no-pty", 'command="text peace"', 'environment="LC_ALL=C"']
)
def test_shell_options_of_authorized_key_have_no_effect(
    authorized_keys_server, ssh_client, key_path, options
):
    server = authorized_keys_server(f"{options} {Path(f'{key_path}.pub').read_text()}")
    client = ssh_client(server, "war", "--seed", "7", key=key_path)
    client.wait_for_text("[War]", "Trick 0")
    assert not client.text.isascii()


def make_untouched_security_key():
    """Return a key pair that signs like an untouched FIDO key, and its authorized_keys line."""
    private_key = Ed25519PrivateKey.generate()
    algorithm = b"sk-ssh-ed25519@openssh.com"
    application = b"ssh:"
    flags_and_counter = bytes(5)  # a flags byte without "user present", and a 32-bit counter

    def sign_data(data):
        signed_data = sha256(application).digest() + flags_and_counter + sha256(data).digest()
        return String(algorithm) + String(private_key.sign(signed_data)) + flags_and_counter

    public_data = (
        String(algorithm)
        + String(private_key.public_key().public_bytes_raw())
        + String(application)
    )
    key_pair = asyncssh.SSHKeyPair(
        algorithm, algorithm, [algorithm], [algorithm], public_data, None
    )
    key_pair.sign = sign_data
    return key_pair, f"{algorithm.decode()} {b64encode(public_data).decode()}"


async def test_untouched_security_key_is_accepted_only_with_no_touch_required(
    authorized_keys_server,
):
    exempt_key, exempt_line = make_untouched_security_key()
    strict_key, strict_line = make_untouched_security_key()
    server = authorized_keys_server(f"no-touch-required {exempt_line}\n{strict_line}\n")
    with pytest.raises(asyncssh.PermissionDenied):
        await connect_client(server, [strict_key])
    for name in ("ana", ""):
        async with connect_client(server, [strict_key, exempt_key], username=name) as connection:
            await open_game(connection)
    assert server.log.count(asyncssh.import_public_key(exempt_line).get_fingerprint()) >= 2
    assert asyncssh.import_public_key(strict_line).get_fingerprint() not in server.log


def test_read_authorized_keys_warns_with_number_of_each_invalid_line(tmp_path):
    valid_key = generate_key()
    warnings = []
    lines = [
        "# the class of 7b",
        format_public_key(valid_key)[:40],
        f"{format_public_key(valid_key)} Zoë's laptop, cert-authority",
        f'expiry-time="soon" {format_public_key(generate_key())}',
        f"verify-required {format_public_key(generate_key())}",
    ]
    (tmp_path / "keys").write_text("\r\n".join(lines))
    keys = read_authorized_keys(tmp_path / "keys", warnings.append)
    assert keys.validate(valid_key.convert_to_public(), "", "127.0.0.1") is not None
    assert [warning.split(", ")[1][:6] for warning in warnings] == ["line 2", "line 4", "line 5"]


def test_read_authorized_keys_rejects_cert_authority(key_path, tmp_path):
    line = Path(f"{key_path}.pub").read_text()
    (tmp_path / "keys").write_text(f'{line}principals="a b",Cert-Authority {line}')
    with pytest.raises(InputError, match="line 2: cert-authority is not supported"):
        read_authorized_keys(tmp_path / "keys", print)


@pytest.mark.parametrize(
    ("host", "expected"), [("::1", "[::1]:2222"), ("127.0.0.1", "127.0.0.1:2222")]
)
def test_startup_banner_brackets_only_ipv6_address(capsys, host, expected):
    serve._print_startup_banner(host, None, 2222, "SHA256:abc")
    assert f"Listening on {expected}. To play:  ssh -p 2222 {host}\n" in capsys.readouterr().out


def test_exposure_warning_appears_only_if_remote_address_can_fill_server():
    assert "--max-per-address" in format_exposure_warning(["0.0.0.0"], ServerLimits())
    assert format_exposure_warning(["127.0.0.1", "::1"], ServerLimits()) is None
    assert format_exposure_warning(["0.0.0.0"], ServerLimits(max_connections_per_address=5)) is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cards.example.org", "-p 2222 cards.example.org"),
        ("cards.example.org:22", "cards.example.org"),
        ("2001:db8::1", "-p 2222 2001:db8::1"),
        ("[2001:db8::1]:23", "-p 23 2001:db8::1"),
    ],
)
def test_public_name_formats_ssh_arguments(name, expected):
    assert PublicAddress.parse(name).format_ssh_arguments(2222) == expected


@pytest.mark.parametrize("name", ["", "-oProxyCommand=x", "a b", "ssh://a", "a:0", "a:", "a;b"])
def test_public_name_parse_rejects_invalid_text(name):
    with pytest.raises(ValueError, match="is not a"):
        PublicAddress.parse(name)
