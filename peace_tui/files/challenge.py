"""Encoding and decoding of challenge codes. A released code must never change its meaning.

A code is the Base32 encoding of a version byte, the scrambled fields, and the CRC-32 of both. The
checksum detects every error within five consecutive characters. Later versions must keep this
framing, so that an older release can distinguish a newer code from a mistyped one.
"""

import re
from base64 import b32decode, b32encode
from struct import Struct
from typing import NamedTuple
from zlib import crc32

from peace_tui.engine import Ace, Deal, Level, Mode, Rules
from peace_tui.errors import InputError, quote_truncated

FORMAT_VERSION = 1
CODE_LENGTH = 32

# A code stores an index into each of these tuples, so they are append-only.
_LEVELS = ("easy", "steady", "sharp", "bold", "wary", "master")
_ACE_RULES = ("high", "low")
_UNIFORM_SHUFFLE_SENTINEL = 0xFFFF
# Fields: seed, level, riffles, down, ace, margin.
_FIELDS_STRUCT = Struct(">QHHBBb")
_CHECKSUM_BYTES = 4
# Multiplication by an odd number is invertible. It obfuscates the seed, but is not encryption.
_SCRAMBLE_MODULUS = 1 << 8 * _FIELDS_STRUCT.size
_SCRAMBLE_KEY = 0x9E3779B97F4A7C15F39CC0605CEDC9

_COMMAND_PREFIX_PATTERN = re.compile(r".*--challenge[\s=]", re.DOTALL)
_SURROUNDING_PUNCTUATION = ".,!?;:。…`'\"‘’“”*_<>()"


class Challenge(NamedTuple):
    deal: Deal
    margin: int
    """The sender's final margin, which is the score to beat."""


def encode_challenge(deal: Deal, margin: int) -> str:
    """Return the code for a Duel that ended with `margin`. `deal` must be dealt from its seed."""
    rules = deal.rules
    riffles = _UNIFORM_SHUFFLE_SENTINEL if rules.riffles is None else rules.riffles
    level_index = _LEVELS.index(rules.level)
    ace_index = _ACE_RULES.index(rules.ace)
    fields = _FIELDS_STRUCT.pack(deal.seed, level_index, riffles, rules.down, ace_index, margin)
    body = bytes([FORMAT_VERSION]) + _scramble_fields(fields)
    return b32encode(body + _compute_checksum(body)).decode("ascii")


def decode_challenge(text: str) -> Challenge:
    """Decode a bare code or a `--challenge` command, ignoring case, whitespace and punctuation.

    Raises InputError if the code is invalid or comes from a newer release.
    """
    code = _extract_code(text)
    try:
        data = b32decode(code, casefold=True)
    except ValueError:
        data = b""
    body = data[:-_CHECKSUM_BYTES]
    checksum = data[-_CHECKSUM_BYTES:]
    if not body or checksum != _compute_checksum(body):
        raise InputError(
            f"{quote_truncated(code)} is not a challenge code: {_describe_invalid_code(code)}"
        )
    challenge = _unpack_challenge(body)
    if not challenge:
        raise InputError("that challenge code is from a newer version of peace; upgrade to play it")
    return challenge


def _extract_code(text: str) -> str:
    match = _COMMAND_PREFIX_PATTERN.match(text)
    if match:
        text = text[match.end() :]
    visible_text = "".join(char for char in text if char.isprintable() and not char.isspace())
    return visible_text.strip(_SURROUNDING_PUNCTUATION)


def _unpack_challenge(body: bytes) -> Challenge | None:
    """Return the challenge in `body`, or None if its version or a field value is unsupported."""
    if body[0] != FORMAT_VERSION or len(body) != 1 + _FIELDS_STRUCT.size:
        return None
    fields = _unscramble_fields(body[1:])
    seed, level_index, riffles, down, ace_index, margin = _FIELDS_STRUCT.unpack(fields)
    try:
        rules = Rules(
            mode=Mode.DUEL,
            level=Level(_LEVELS[level_index]),
            riffles=None if riffles == _UNIFORM_SHUFFLE_SENTINEL else riffles,
            down=down,
            ace=Ace(_ACE_RULES[ace_index]),
        )
    except IndexError, ValueError:
        return None
    return Challenge(Deal.shuffled(rules, seed), margin)


def _describe_invalid_code(code: str) -> str:
    if len(code) == CODE_LENGTH:
        return "a character is mistyped"
    cause = "it is cut off" if 0 < len(code) < CODE_LENGTH else "copy it again"
    return f"{cause} (a code has {CODE_LENGTH} characters, and this has {len(code):,})"


def _scramble_fields(fields: bytes) -> bytes:
    number = (int.from_bytes(fields) ^ _SCRAMBLE_KEY) * _SCRAMBLE_KEY % _SCRAMBLE_MODULUS
    return number.to_bytes(_FIELDS_STRUCT.size)


def _unscramble_fields(scrambled_fields: bytes) -> bytes:
    inverse_key = pow(_SCRAMBLE_KEY, -1, _SCRAMBLE_MODULUS)
    number = (int.from_bytes(scrambled_fields) * inverse_key % _SCRAMBLE_MODULUS) ^ _SCRAMBLE_KEY
    return number.to_bytes(_FIELDS_STRUCT.size)


def _compute_checksum(body: bytes) -> bytes:
    # The burst-error guarantee of CRC-32 requires little-endian byte order.
    return crc32(body).to_bytes(_CHECKSUM_BYTES, "little")
