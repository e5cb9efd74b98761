"""Key bindings shared between screens, keyboard layout mapping and key repeat detection."""

import unicodedata

from textual.binding import Binding

# Upper bounds on a held key's initial delay and repeat interval, allowing for a slow connection.
MAX_REPEAT_DELAY_SECONDS = 0.7
MAX_REPEAT_INTERVAL_SECONDS = 0.25

# The characters of other layouts, each paired with the US characters on the same keys.
_LAYOUTS = (
    ("йцукенгшщзхъфыівапролдячсмить", "qwertyuiop[]assdfghjklzxcvbnm"),  # Russian, Ukrainian
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),  # Greek
    ("ضصثقفغعهخحجچشسیبلاتنمظطزرذدپ؟", "qwertyuiop[]asdfghjklzxcvbnm?"),  # Persian
    ("ěščřžýáí", "23456789"),  # Czech
)
_TO_US_LAYOUT: dict[str, str] = {}
for _layout_characters, _us_characters in _LAYOUTS:
    _TO_US_LAYOUT.update(zip(_layout_characters, _us_characters, strict=True))


def map_to_us_layout(character: str) -> str:
    """Return the character that the key for `character` produces on a US layout."""
    if character.isdecimal():
        return str(int(character))
    normalized_character = unicodedata.normalize("NFKC", character)
    if len(normalized_character) != 1:
        return character
    return _TO_US_LAYOUT.get(normalized_character.lower(), normalized_character)


def create_binding(
    keys: str, action: str, label: str = "", tooltip: str = "", key_display: str = ""
) -> Binding:
    """Create a priority binding for the space-separated `keys`, in lowercase and uppercase.

    `label` appears in the footer, and `tooltip` in the help dialog and the command palette.
    Priority bindings run as each key arrives, so type-ahead reaches the screen that the
    preceding keys opened.
    """
    key_names = keys.split()
    uppercase_names = [name.upper() for name in key_names if len(name) == 1 and name.isalpha()]
    return Binding(
        ",".join(key_names + uppercase_names),
        action,
        label,
        key_display=key_display or key_names[0],
        priority=True,
        tooltip=tooltip,
    )


HELP_BINDING = create_binding("question_mark", "app.help", "Help", "Help", key_display="?")
QUIT_BINDING = create_binding("q ctrl+c", "app.quit", "Quit", "Quit")
PALETTE_BINDING = create_binding(
    "ctrl+p", "app.command_palette", "Find any other action by its name"
)
BACK_BINDING = create_binding("escape", "close", "Back", key_display="esc")
MOVE_CURSOR_BINDING = create_binding("up", "move_cursor(-1)", "Choose", key_display="↑ ↓")
LIST_BINDINGS = [
    MOVE_CURSOR_BINDING,
    create_binding("down", "move_cursor(1)"),
    create_binding("pageup", "move_cursor(-10)"),
    create_binding("pagedown", "move_cursor(10)"),
]

# The app handles these actions, so they behave the same on the game screen and in the replay.
TOGGLE_MODE_BINDING = create_binding("m", "app.toggle_mode", "Peace/War", "Toggle Peace and War")
DUEL_BINDING = create_binding(
    "v", "app.open_mode('duel')", "Duel", "Play Duel, where you choose your cards"
)
GAMES_BINDING = create_binding(
    "g", "app.games", "Games", "Games of Duel: today's deal, the ladder and puzzles"
)
TABLES_BINDING = create_binding("t", "app.tables", "Tables", "Play a friend")
OPTIONS_BINDING = create_binding(
    "o", "app.options", "Options", "Options: house rules, the seed and the look"
)
HISTORY_BINDING = create_binding("h", "app.history", "History", "History and records")
NEW_DEAL_BINDING = create_binding("d", "app.new_deal", "Deal", "Deal a new game")
COPY_BINDING = create_binding("c", "app.copy", "Share", "Copy the line that shares this game")
QUIT_AFTER_GAME_BINDING = create_binding("n", "app.quit_after_game", "Quit")
APP_BINDINGS = [
    TOGGLE_MODE_BINDING,
    DUEL_BINDING,
    GAMES_BINDING,
    TABLES_BINDING,
    OPTIONS_BINDING,
    HISTORY_BINDING,
    NEW_DEAL_BINDING,
    COPY_BINDING,
    QUIT_AFTER_GAME_BINDING,
    create_binding("b", "app.leaderboard", "Board", "The day's board"),
    create_binding("s", "app.simulate", "Simulate", "Simulate these rules"),
]
PLAY_AGAIN_BINDING = create_binding("y", "play_again", "Play again", "Play again")
SAME_DEAL_BINDING = create_binding("e", "same_deal", "Start over", "Start the same deal over")
SPEED_BINDINGS = [
    create_binding("plus equals_sign", "app.change_speed(1)", tooltip="Faster", key_display="+"),
    create_binding("minus underscore", "app.change_speed(-1)", tooltip="Slower", key_display="-"),
]


class KeyRepeatDetector:
    """Detects auto-repeat from key timing, because terminals do not report key releases."""

    def __init__(self) -> None:
        self._last_key = ""
        self._repeat_deadline = 0.0

    def record_press(self, key: str, timestamp: float) -> bool:
        """Record `key` at `timestamp`. Return True for a new press and False for an auto-repeat."""
        if key == self._last_key and timestamp < self._repeat_deadline:
            self._repeat_deadline = max(
                self._repeat_deadline, timestamp + MAX_REPEAT_INTERVAL_SECONDS
            )
            return False
        self._last_key = key
        self._repeat_deadline = timestamp + MAX_REPEAT_DELAY_SECONDS
        return True
