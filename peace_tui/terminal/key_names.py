"""Textual's name for each key that a terminal sends. The sequences are those of xterm and rxvt."""

import unicodedata
from string import ascii_lowercase

from textual.events import Key
from textual.keys import KEY_NAME_REPLACEMENTS

ALT_PREFIX = "alt+"
"""Marks a key that directly followed ESC: an alt chord, or escape and then that key."""

_KEYS_BY_FINAL_BYTE = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_KEYS_BY_NUMBER = {
    1: "home",
    3: "delete",
    4: "end",
    5: "pageup",
    6: "pagedown",
    7: "home",
    8: "end",
}
_MODIFIERS = {2: "shift", 5: "ctrl", 6: "ctrl+shift"}


def _build_sequence_map() -> dict[str, str]:
    key_names = {"[Z": "shift+tab", "[27u": "escape"}
    for letter, key_name in _KEYS_BY_FINAL_BYTE.items():
        key_names[f"[{letter}"] = key_name
        key_names[f"O{letter}"] = key_name
        for number, modifier in _MODIFIERS.items():
            key_names[f"[1;{number}{letter}"] = f"{modifier}+{key_name}"
    for number, key_name in _KEYS_BY_NUMBER.items():
        key_names[f"[{number}~"] = key_name
    return key_names


_KEYS_BY_SEQUENCE = _build_sequence_map()
# The keypad's sequences in application mode, which another program may have left enabled.
_KEYPAD_CHARACTERS = {
    f"O{code}": character
    for code, character in zip("jklmnopqrstuvwxyMX", "*+,-./0123456789\r=", strict=True)
}
_CONTROL_KEYS = {
    **{chr(code): f"ctrl+{letter}" for code, letter in enumerate(ascii_lowercase, 1)},
    "\b": "backspace",
    "\t": "tab",
    "\n": "enter",
    "\r": "enter",
    "\x1b": "escape",
    "\x7f": "backspace",
}
_UNDECODABLE_CHARACTER = "\N{REPLACEMENT CHARACTER}"


def parse_character(character: str) -> Key | None:
    """Return the key event for `character`, or None if it is unprintable or undecodable."""
    if character in _CONTROL_KEYS:
        return Key(_CONTROL_KEYS[character], character)
    if character.isalnum():
        return Key(character, character)
    if not character.isprintable() or character == _UNDECODABLE_CHARACTER:
        return None
    name = unicodedata.name(character, character).lower().replace("-", "_").replace(" ", "_")
    return Key(KEY_NAME_REPLACEMENTS.get(name, name), character)


def add_alt_modifier(event: Key | None) -> Key | None:
    """Return the key event for ESC followed by `event`, or None if `event` is None."""
    if not event:
        return None
    return Key(ALT_PREFIX + event.key, event.character)


def parse_sequence(sequence: str) -> Key | None:
    """Return the key event for `sequence`, given without its ESC, or None if it is unknown."""
    if sequence in _KEYPAD_CHARACTERS:
        return parse_character(_KEYPAD_CHARACTERS[sequence])
    return Key(_KEYS_BY_SEQUENCE[sequence], None) if sequence in _KEYS_BY_SEQUENCE else None
