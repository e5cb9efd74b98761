from base64 import b32decode, b32encode
from string import ascii_uppercase, digits
from zlib import crc32

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Ace, Deal, Level, Rules
from peace_tui.errors import InputError
from peace_tui.files.challenge import decode_challenge, encode_challenge
from tests.support.games import DUEL_7
from tests.support.strategies import seeds

CODE = "AF2ORZLMPZSSK66VDRTQPXS2Q5HUZGKB"
KNOWN_CODES = [
    (CODE, 7, {}, 6),
    ("AEE6CEKTW7S6MNNQVZTQPXS2Q5C2IN5G", 7, {"level": "bold"}, 6),
    ("AEAHY55KN2RUHKZQF5TQPXS2Q7HSYOO3", 7, {"level": "wary"}, 6),
    ("AFFPRDM6BNR2ICA57BTQPXS2Q7HDIBCZ", 7, {"level": "master"}, 6),
    ("AE7HLA2VXDQERP6TP6YBFXV54XNMEEMA", 3747307518094782987, {"level": "sharp"}, -12),
    ("AEJH7FP3RKCIRM73IKJIKVOH2GZYM5M3", 0, {"down": 0, "riffles": 0}, 0),
    (
        "AG6SSUSJYKQ2PGMPTSNJBESLUXA7ULHN",
        2**64 - 1,
        {"level": "easy", "down": 10, "ace": "low", "riffles": 1000},
        52,
    ),
]
duel_rules = st.builds(
    Rules,
    mode=st.just("duel"),
    riffles=st.none() | st.integers(0, 9),
    down=st.integers(0, 10),
    ace=st.sampled_from(Ace),
    level=st.sampled_from(Level),
)


@pytest.mark.parametrize(("code", "seed", "rules", "margin"), KNOWN_CODES)
def test_released_codes_match_known_deals(code, seed, rules, margin):
    deal = Deal.shuffled(Rules(mode="duel", **rules), seed)
    assert encode_challenge(deal, margin) == code
    assert decode_challenge(code) == (deal, margin)


@given(duel_rules, seeds, st.integers(-52, 52))
def test_code_round_trips_and_obfuscates_seed(rules, seed, margin):
    deal = Deal.shuffled(rules, seed)
    code = encode_challenge(deal, margin)
    assert decode_challenge(code) == (deal, margin)
    assert len(code) <= 48
    assert code.isalnum()
    assert seed.to_bytes(8, "big") not in b32decode(code)


@pytest.mark.parametrize(
    "text",
    [
        CODE.lower(),
        f"  {CODE}. \n",
        f"\u00a0{CODE}\u200b",
        f"`{CODE}`",
        f"“{CODE.title()}”!",
        f"{CODE[:20]}\n{CODE[20:]}",
        f"peace --challenge {CODE}",
        f"Beat this: `ssh -t example.org --challenge={CODE}`.",
    ],
)
def test_decode_ignores_case_whitespace_punctuation_and_command(text):
    assert decode_challenge(text) == (DUEL_7, 6)


def test_decode_rejects_every_single_typo():
    mistyped_codes = set()
    for index in range(len(CODE)):
        prefix, suffix = CODE[:index], CODE[index + 1 :]
        mistyped_codes |= {
            prefix,
            suffix,
            prefix + suffix,
            prefix + suffix[:1] + CODE[index] + suffix[1:],
        }
        for char in ascii_uppercase + digits + "=-é":
            mistyped_codes |= {prefix + char + suffix, prefix + char + CODE[index:]}
    for mistyped_code in mistyped_codes - {CODE}:
        with pytest.raises(InputError, match="is not a challenge code"):
            decode_challenge(mistyped_code)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (CODE[:-3], r"cut off \(a code has 32 characters, and this has 29\)"),
        (CODE[:-1] + "0", "a character is mistyped"),
        ("", "this has 0"),
        ("\x1b[2J" * 100_000, "copy it again"),
    ],
    ids=["truncated", "mistyped", "empty", "long"],
)
def test_decode_reports_cause_of_invalid_code(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        decode_challenge(text)


@pytest.mark.parametrize("body", [b"\x02" + b32decode(CODE)[1:-4], b"\x02" * 21, b"\x01" * 16])
def test_decode_reports_newer_release_for_unknown_version_or_rule(body):
    with pytest.raises(InputError, match="newer version"):
        decode_challenge(b32encode(body + crc32(body).to_bytes(4, "little")).decode())
