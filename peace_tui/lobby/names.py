"""Player names, table names and seat codes: short, of predictable width, and shell-safe."""

import secrets
import unicodedata

from rich.cells import cell_len, set_cell_size

from peace_tui.errors import quote_truncated
from peace_tui.formatting.phrases import DEFAULT_NAMES
from peace_tui.store.server import GUEST_ID_PREFIX

# Widths are in terminal cells. A Chinese, Japanese or Korean character takes two.
MAX_PLAYER_NAME_WIDTH = 12
MAX_TABLE_NAME_WIDTH = 20
# Seat codes and link codes omit look-alike characters, since a visitor may have to retype one.
CODE_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
CODE_LENGTH = 8
_HANGUL_JAMO_PREFIXES = ("HANGUL CHOSEONG", "HANGUL JUNGSEONG", "HANGUL JONGSEONG")


def generate_code() -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH))


def make_guest_user_id(code: str | None = None) -> str:
    return GUEST_ID_PREFIX + (code or generate_code())


def make_player_name(user_name: str, opponent_name: str = "") -> str:
    """Return a sanitized `user_name` that differs from `opponent_name` and the default names."""
    name = _truncate_name(_sanitize_name(user_name), MAX_PLAYER_NAME_WIDTH) or "visitor"
    reserved_names = [
        reserved_name.lower() for reserved_name in (opponent_name, *DEFAULT_NAMES.display_names)
    ]
    stem = _truncate_name(name, MAX_PLAYER_NAME_WIDTH - 1)  # Leave room for a digit.
    for candidate in (name, f"{stem}2"):
        if candidate.lower() not in reserved_names:
            return candidate
    return f"{stem}3"


def normalize_table_name(text: str) -> str:
    """Return `text` as a lowercase, sanitized table name.

    Raise ValueError if the result is empty or too wide. It is never truncated, since a long name
    may serve as a secret.
    """
    name = _sanitize_name("-".join(text.lower().split()))
    if 0 < cell_len(name) <= MAX_TABLE_NAME_WIDTH:
        return name
    width_note = " (a wide letter counts as two)" if cell_len(name) > len(name) else ""
    raise ValueError(
        f"a table's name is 1 to {MAX_TABLE_NAME_WIDTH} letters or digits{width_note}, "
        f"not {quote_truncated(text)}"
    )


def _truncate_name(name: str, max_width: int) -> str:
    return set_cell_size(name, max_width).rstrip()


def _sanitize_name(text: str) -> str:
    allowed_chars = (char for char in unicodedata.normalize("NFKC", text) if _is_allowed_char(char))
    return "".join(allowed_chars).lstrip("-.")


def _is_allowed_char(char: str) -> bool:
    if not char.isalnum():
        return char in "-._"
    # Terminals disagree on whether a standalone Hangul jamo combines with adjacent characters.
    if unicodedata.name(char, "").startswith(_HANGUL_JAMO_PREFIXES):
        return False
    is_wide = unicodedata.east_asian_width(char) in ("W", "F")
    return cell_len(char) == (2 if is_wide else 1)
