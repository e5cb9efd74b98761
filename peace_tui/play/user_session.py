"""One user's open games, history and preferences, for both the TUI and `peace text`."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from peace_tui.engine import Deal, Mode, Rules
from peace_tui.engine.deal import is_well_shuffled
from peace_tui.engine.games import POSITION_CLASSES, get_features
from peace_tui.engine.record import Record
from peace_tui.play.game_requests import DailyRequest, GameRequest, LadderRequest, PuzzleRequest
from peace_tui.play.local_controller import GameEndCallback, LocalGameController
from peace_tui.play.progress import PlayerProgress
from peace_tui.play.write_queue import WriteQueue
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import StoredGame
lazy from peace_tui.engine.puzzles import generate_puzzle

TOGGLED_MODES = [mode for mode in POSITION_CLASSES if not get_features(mode).has_choices]


class Preferences(NamedTuple):
    """The user's options. The field names are keys in the `settings` SQL table."""

    animation: bool = True
    four_colours: bool = False
    speed: int = 1
    """An index into `TRICKS_PER_SECOND`."""
    light: bool = False
    ascii_only: bool = False
    knows_duel: bool = False


class UserSession:
    """Holds one controller per mode. In the TUI, `controller` is the one being displayed."""

    controller: LocalGameController

    def __init__(
        self,
        path: Path | None,
        quota_bytes: int | None = None,
        on_game_end: GameEndCallback = lambda game: None,
    ) -> None:
        """Create a session without reading the history. If `path` is None, keep it in memory.

        `on_game_end` receives each game as it ends.
        """
        self._on_game_end = on_game_end
        self.is_persistent = path is not None
        self.history = HistoryStore(path, quota_bytes, should_suppress_read_errors=True)
        self.write_queue = WriteQueue(self.history)
        self.progress = PlayerProgress(self.history)
        self.preferences = Preferences()
        self.pending_request: GameRequest | None = None
        """The start-up request, if it awaits confirmation because it would resign a game."""
        self._controllers: dict[Mode, LocalGameController] = {}
        self._replaced_controllers: list[LocalGameController] = []
        """Controllers of ranked games that may have been replaced before they were saved."""
        self._current_rules = Rules()

        self._last_toggled_mode = TOGGLED_MODES[0]
        """Whichever of Peace and War was displayed last."""

    @classmethod
    def start(
        cls,
        path: Path | None,
        request: GameRequest | None = None,
        quota_bytes: int | None = None,
        on_game_end: GameEndCallback = lambda game: None,
    ) -> UserSession:
        """Create a TUI session and open `request`, or the last played mode if it is None."""
        session = cls(path, quota_bytes, on_game_end)
        session._restore_state(request)
        return session

    def _restore_state(self, request: GameRequest | None) -> None:
        settings = self.history.get_settings()
        self.preferences = _parse_preferences(settings)
        last_mode = _parse_mode(settings.get("mode"))
        for mode in (last_mode, _parse_mode(settings.get("toggled_mode"))):
            if mode and mode in TOGGLED_MODES:
                self._last_toggled_mode = mode
                break
        if request is None:
            request = last_mode or self._last_toggled_mode
            last_controller = self._get_current_controller(request)
            if request is Mode.DUEL and last_controller and last_controller.game.is_finished:
                request = LadderRequest()
        active_game = self.get_game_to_resign(request)
        if active_game:
            self.pending_request = request
            request = active_game
        self.open_game(request)

    def set_preferences(self, preferences: Preferences) -> None:
        # Write only the changed values, to preserve the changes of another process.
        changes = {}
        for name, value in preferences._asdict().items():
            if value != getattr(self.preferences, name):
                changes[name] = value
        self.preferences = preferences
        self.write_queue.save_settings(changes)

    def close(self) -> None:
        self.write_queue.flush()
        self.history.close()

    # Queries

    @property
    def toggle_target_mode(self) -> Mode:
        """War in Peace, and Peace in War. In any other mode, whichever was displayed last."""
        if self._current_rules.mode is not self._last_toggled_mode:
            return self._last_toggled_mode
        return next(mode for mode in TOGGLED_MODES if mode is not self._last_toggled_mode)

    def get_rules(self, mode: Mode) -> Rules:
        """Return the rules of the current game of `mode`, or the rules for its first game."""
        controller = self._get_current_controller(mode)
        if controller:
            return controller.view.rules
        rules = replace(self._current_rules, mode=mode)
        if get_features(mode).has_choices:
            return replace(rules, level=self.progress.get_ladder().current_level)
        return rules

    def get_trick_count(self, mode: Mode) -> int:
        """Return the tricks played in the current game of `mode`, or 0 if none is in progress."""
        controller = self._get_current_controller(mode)
        if not controller or controller.game.is_finished:
            return 0
        return controller.game.record.tricks

    def get_active_ranked_game(self, mode: Mode = Mode.DUEL) -> StoredGame | None:
        """Return the game that must end before another ranked game of `mode` starts, if any."""
        unsaved_games = [controller.game for controller in self._get_unsaved_controllers()]
        stored_game = self.history.get_active_ranked_game(mode)
        if stored_game and all(game.id != stored_game.id for game in unsaved_games):
            return stored_game
        for game in unsaved_games:
            if game.is_active_ranked:
                return game
        return None

    def get_game_to_resign(self, request: GameRequest) -> StoredGame | None:
        """Return the game that opening `request` would resign as a loss, if any."""
        if not isinstance(request, Rules | StoredGame):
            return None
        game = _create_game(request)
        if not game.is_ranked or game.is_finished or game.day:
            return None
        active_game = self.get_active_ranked_game(game.record.deal.rules.mode)
        if active_game and active_game.record.deal != game.record.deal:
            return active_game
        return None

    def get_mode_to_abandon(self, request: GameRequest) -> Mode | None:
        """Return the mode whose unranked game in progress `request` would replace, if any."""
        if not isinstance(request, Rules | Record | StoredGame):
            return None
        game = self.progress.resolve_challenge(_create_game(request))
        if game.id and not self.write_queue.error_message:
            return None  # Both games stay in the history, so nothing is lost.
        mode = game.record.deal.rules.mode
        controller = self._get_current_controller(mode)
        if not controller or controller.game.is_ranked:
            return None  # A ranked game is never abandoned: it is kept or resigned.
        return mode if self.get_trick_count(mode) else None

    # Opening a game

    def open_game(self, request: GameRequest) -> LocalGameController:
        """Open `request` as the current game, replacing the previous game of its mode.

        This may resign a game, so callers check `get_game_to_resign` first.
        """
        self.history.damaged_game_ids.clear()
        game_to_resign = self.get_game_to_resign(request)
        if game_to_resign:
            self._get_or_create_controller(game_to_resign).resign()
        controller = self._resolve_request(request)
        controller.notice = self.format_damage_notice()
        self.controller = controller
        self._current_rules = controller.view.rules
        if not controller.puzzle:
            self._replaced_controllers = self._get_unsaved_controllers()
            self._controllers[self._current_rules.mode] = controller
        controller.save()
        if self._current_rules.mode in TOGGLED_MODES:
            self._last_toggled_mode = self._current_rules.mode
        else:
            # Saving a game stores its mode, but a puzzle is not saved as a game.
            self.write_queue.save_settings(
                {"mode": self._current_rules.mode, "toggled_mode": self._last_toggled_mode}
            )
        return controller

    def open_text_game(self, request: GameRequest) -> LocalGameController:
        """Open `request` for `peace text`. Only preset games are saved to the history."""
        if isinstance(request, Mode):
            request = Rules(mode=request)
        if isinstance(request, Rules | Record):
            practice_game = replace(_create_game(request), is_practice=True)
            return self._create_controller(practice_game, should_save=False)
        self.history.damaged_game_ids.clear()
        if isinstance(request, DailyRequest):
            day = request.day or self.progress.get_day_to_play()
            controller = self._create_controller(self._get_daily_attempt(day))
        else:
            controller = self._resolve_request(request)
        controller.save()
        return controller

    def format_damage_notice(self) -> str:
        """Return a notice that names each damaged game that the last request tried to load."""
        return " ".join(
            f"Game {game_id} is damaged, and cannot be opened."
            for game_id in sorted(self.history.damaged_game_ids)
        )

    def _resolve_request(self, request: GameRequest) -> LocalGameController:
        match request:
            case Mode():
                return self._resolve_mode_request(request)
            case LadderRequest():
                return self._resolve_ladder_request()
            case DailyRequest():
                day = request.day or self.progress.get_day_to_play()
                if request.is_practice:
                    return self._get_daily_controller(day)
                return self._get_finished_attempt_controller(day) or self._get_daily_controller(day)
            case PuzzleRequest():
                puzzle_number = request.number or self.progress.get_next_puzzle_number()
                puzzle = generate_puzzle(puzzle_number)
                return self._create_controller(
                    StoredGame(puzzle.record, is_practice=True), puzzle=puzzle
                )
            case _:
                game = self.progress.resolve_challenge(_create_game(request))
                return self._get_or_create_controller(game)

    def _resolve_mode_request(self, mode: Mode) -> LocalGameController:
        controller = self._get_current_controller(mode)
        if get_features(mode).has_choices and not self.get_trick_count(mode):
            # A finished or unstarted preset game is replaced by a ladder game.
            is_ladder_game = controller and not controller.target
            if not is_ladder_game or self.get_active_ranked_game(mode):
                return self._resolve_ladder_request()
        return controller or self._get_or_create_controller(_create_game(self.get_rules(mode)))

    def _resolve_ladder_request(self) -> LocalGameController:
        active_game = self.get_active_ranked_game()
        if active_game:
            return self._get_or_create_controller(active_game)
        # Reuse the last Duel's house rules only if it was ranked, so that the user chose them.
        last_controller = self._get_current_controller(Mode.DUEL)
        if not last_controller:
            rules = self._current_rules
        elif last_controller.game.is_ranked:
            rules = last_controller.view.rules
        else:
            rules = Rules()
        if not is_well_shuffled(rules):
            rules = Rules()
        rules = replace(rules, mode=Mode.DUEL, level=self.progress.get_ladder().current_level)
        return self._get_or_create_controller(_create_game(rules))

    def _get_finished_attempt_controller(self, day: date) -> LocalGameController | None:
        """Return the controller of the finished first attempt, if `day` is today.

        A request for a past day always means to play it.
        """
        if day != date.today():
            return None
        unsaved_controller = self._get_unsaved_daily_controller(day)
        if unsaved_controller and unsaved_controller.game.is_finished:
            return unsaved_controller
        first_attempt = self.history.get_first_attempt(day)
        if first_attempt and first_attempt.is_finished:
            return self._get_or_create_controller(first_attempt)
        return None

    def _get_daily_controller(self, day: date) -> LocalGameController:
        unsaved_controller = self._get_unsaved_daily_controller(day)
        if unsaved_controller and not unsaved_controller.game.is_finished:
            return unsaved_controller
        first_attempt = self.progress.get_resumable_attempt(day)
        if first_attempt:
            return self._get_or_create_controller(first_attempt)
        last_controller = self._get_current_controller(Mode.DUEL)
        if last_controller and last_controller.game.day == day and self.get_trick_count(Mode.DUEL):
            return last_controller
        return self._create_controller(self._get_daily_attempt(day))

    def _get_daily_attempt(self, day: date) -> StoredGame:
        """Return a playable attempt for `day`. Only today's first attempt is ranked."""
        can_be_ranked = day == date.today() and not self._get_unsaved_daily_controller(day)
        return self.progress.get_or_create_attempt(day, can_be_ranked)

    # Controllers

    def _get_current_controller(self, mode: Mode) -> LocalGameController | None:
        """Return the controller of the current game of `mode`, loading it if needed, or None."""
        if mode not in self._controllers:
            stored_game = self.history.get_current_game(mode)
            if stored_game:
                self._controllers[mode] = self._create_controller(stored_game)
        return self._controllers.get(mode)

    def _get_or_create_controller(self, game: StoredGame) -> LocalGameController:
        """Return the existing controller of `game`, or else a new one."""
        for controller in self._get_unsaved_controllers():
            if controller.game.record.deal == game.record.deal:
                return controller
        for controller in self._controllers.values():
            if game.id and controller.game.id == game.id:
                return controller
        return self._create_controller(game)

    def _create_controller(self, game: StoredGame, **options: Any) -> LocalGameController:
        """Create a controller, passing `options` on to `LocalGameController`."""

        def get_speed() -> int:
            return self.preferences.speed

        return LocalGameController(game, self.write_queue, get_speed, self._on_game_end, **options)

    def _get_unsaved_controllers(self) -> list[LocalGameController]:
        """Return the controllers of ranked games that have a pending write."""
        controllers = []
        for controller in [*self._replaced_controllers, *self._controllers.values()]:
            has_pending_write = not self.write_queue.is_saved(controller.save_handle)
            if has_pending_write and controller.game.is_ranked and controller not in controllers:
                controllers.append(controller)
        return controllers

    def _get_unsaved_daily_controller(self, day: date) -> LocalGameController | None:
        for controller in self._get_unsaved_controllers():
            if controller.game.day == day:
                return controller
        return None


def _create_game(request: Rules | Record | StoredGame) -> StoredGame:
    """Convert `request` to a game. A game with choices is practice if its deal is predictable."""
    if isinstance(request, StoredGame):
        return request
    if isinstance(request, Record):
        game = StoredGame(request)
        is_predictable = True
    else:
        game = StoredGame(Record(Deal.shuffled(request)))
        is_predictable = not is_well_shuffled(request)
    return replace(game, is_practice=is_predictable and game.has_choices)


def _parse_preferences(settings: dict[str, object]) -> Preferences:
    values: dict[str, Any] = {}
    for name, default in Preferences()._asdict().items():
        stored_value = settings.get(name)
        if isinstance(stored_value, int):
            values[name] = bool(stored_value) if isinstance(default, bool) else stored_value
    return Preferences(**values)


def _parse_mode(name: object) -> Mode | None:
    for mode in POSITION_CLASSES:
        if mode == name:
            return mode
    return None
