"""The game screen's key bindings, and the conditions that enable them."""

from dataclasses import replace

from textual.binding import Binding

from peace_tui.engine import View
from peace_tui.play.controller import GameController
from peace_tui.ui import keys
from peace_tui.ui.game.multiplayer_text import is_in_progress
from peace_tui.ui.keys import create_binding
from peace_tui.ui.widgets.duel_board import HAND_SLOT_COUNT

PLAY_BINDING = create_binding("space enter", "play", "Play", "Play a trick, or the chosen card")
# A French layout has its digits under Shift, and a Czech layout has + on the 1 key.
PLAY_CARD_BINDING = create_binding("1 ampersand plus", "play_card(0)", "Play", key_display="1-5")
SELECT_CARD_BINDING = create_binding("left", "select_card(-1)", "Choose a card", key_display="← →")
HINT_BINDING = create_binding("i", "show_hint", "Hint", "A hint, with its reason")
NEXT_WAR_BINDING = create_binding("w", "play_to_war", "Next war", "Play on to the next war")
FINISH_BINDING = create_binding("f", "finish", "Finish", "Finish the game")
AUTOPLAY_BINDING = create_binding("a", "toggle_autoplay", "Auto", "Autoplay on or off")
REPLAY_BINDING = create_binding("r", "app.replay", "Replay", "Replay the tricks so far")
RESIGN_BINDING = create_binding("x", "resign", "Resign", "Resign")
CLAIM_BINDING = create_binding("k", "claim_win", "Claim", "Claim the win")
_REMATCH_BINDING = create_binding("y", "play_again", "Rematch")

BINDINGS = [
    PLAY_BINDING,
    PLAY_CARD_BINDING,
    create_binding("2 é", "play_card(1)"),
    create_binding("3 quotation_mark", "play_card(2)"),
    create_binding("4 apostrophe", "play_card(3)"),
    create_binding("5 left_parenthesis", "play_card(4)"),
    SELECT_CARD_BINDING,
    create_binding("right", "select_card(1)"),
    HINT_BINDING,
    NEXT_WAR_BINDING,
    FINISH_BINDING,
    AUTOPLAY_BINDING,
    REPLAY_BINDING,
    RESIGN_BINDING,
    CLAIM_BINDING,
    keys.PLAY_AGAIN_BINDING,
    keys.SAME_DEAL_BINDING,
    *keys.SPEED_BINDINGS,
    *keys.APP_BINDINGS,
    create_binding("up", "scroll_log(-1)", tooltip="Scroll the log back", key_display="↑"),
    create_binding("down", "scroll_log(1)"),
    create_binding("pageup", "page_log(-1)"),
    create_binding("pagedown", "page_log(1)"),
    create_binding("escape", "stop_autoplay"),
]
HELP_BINDINGS = (
    PLAY_BINDING,
    replace(PLAY_CARD_BINDING, tooltip="Play that card"),
    SELECT_CARD_BINDING,
    HINT_BINDING,
    NEXT_WAR_BINDING,
    FINISH_BINDING,
    AUTOPLAY_BINDING,
    keys.PLAY_AGAIN_BINDING,
    REPLAY_BINDING,
    keys.TOGGLE_MODE_BINDING,
    keys.DUEL_BINDING,
    keys.GAMES_BINDING,
    keys.TABLES_BINDING,
    keys.OPTIONS_BINDING,
    keys.HISTORY_BINDING,
)


def is_action_enabled(action: str, controller: GameController, view: View) -> bool:
    shared_status = controller.shared_status
    features = view.features
    is_playing = view.seat is not None and view.end is None
    match action:
        case "play":
            return is_playing
        case "select_card" | "play_card":
            return is_playing and features.has_choices
        case "show_hint":
            return is_playing and features.has_coach and not shared_status
        case "finish" | "toggle_autoplay":
            return is_playing and not features.has_choices
        case "play_to_war":
            return is_playing and features.has_wars and not features.has_choices
        case "resign":
            return is_playing if shared_status else controller.is_active_ranked
        case "claim_win":
            return bool(shared_status and view.seat and shared_status.can_claim.of(view.seat))
        case "play_again":
            return view.seat is not None and view.end is not None and controller.has_opponent
        case "same_deal":
            return bool(
                controller.puzzle or (view.end and features.has_choices and not shared_status)
            )
    return True


def get_footer_bindings(controller: GameController, view: View) -> list[Binding]:
    """Return the key bar's bindings in priority order. The caller filters out disabled ones."""
    shared_status = controller.shared_status
    replay_bindings = [REPLAY_BINDING] if view.tricks else []
    if not controller.has_opponent:
        resign_bindings = [RESIGN_BINDING] if is_in_progress(view) else []
        return [
            keys.COPY_BINDING,
            *replay_bindings,
            *resign_bindings,
            keys.TABLES_BINDING,
            keys.TOGGLE_MODE_BINDING,
        ]
    play_again = _REMATCH_BINDING if shared_status else keys.PLAY_AGAIN_BINDING
    mode_binding = keys.TOGGLE_MODE_BINDING
    if view.features.has_choices:
        # Counting the larger hand keeps the label constant within a trick.
        key_count = min(max(map(len, view.hands)), HAND_SLOT_COUNT)
        key_display = f"1-{key_count}" if key_count > 1 else "1"
        play_binding = replace(PLAY_CARD_BINDING, key_display=key_display)
        game_bindings = [play_binding, *replay_bindings, HINT_BINDING]
    else:
        game_bindings = [PLAY_BINDING, *replay_bindings, NEXT_WAR_BINDING, FINISH_BINDING]
        # Naming only the other mode lets all of War's keys fit in 80 columns.
        mode_binding = replace(
            mode_binding, description="Peace" if view.features.has_wars else "War"
        )
    main_bindings = [CLAIM_BINDING, play_again, *game_bindings]
    if shared_status:
        return [*main_bindings, RESIGN_BINDING, keys.TABLES_BINDING]
    return [*main_bindings, mode_binding, keys.GAMES_BINDING]
