"""Trick animation: the keyframes between two views, and the animator that plays them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from peace_tui.engine import Pair, Side, Trick, View
from peace_tui.ui.environment import Environment
from peace_tui.ui.widgets.timer import OneShotTimer

# If tricks arrive faster than this, an animated flip would never reach the card faces.
MIN_ANIMATION_INTERVAL_SECONDS = 0.35
# The face-down cards of a war share this duration, so that a large war takes no longer.
_WAR_ANIMATION_SECONDS = 1.2
_GAME_END_HOLD_SECONDS = 0.5


class FlipPhase(Enum):
    FACE_DOWN = auto()
    TILTED = auto()
    ON_EDGE = auto()
    FACE_UP = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Keyframe:
    """The displayed state at one step of an animation. Its counts may lag behind `view`."""

    view: View
    revealed_view: View
    """`view`, or the previous view while the cards are face down, to keep the result hidden."""
    deck_sizes: Pair[int]
    score: Pair[int]
    limbo: int
    flip_phase: FlipPhase = FlipPhase.FACE_UP
    moving_cards: tuple[tuple[Side, float], ...] = ()
    """(side, position) pairs, where 0 is the center of the game area and 1 is that side's pile."""

    @classmethod
    def from_view(cls, view: View) -> Keyframe:
        return cls(view, view, view.decks, view.score, view.limbo)


Keyframes = list[tuple[Keyframe, float]]
"""(keyframe, duration in seconds) pairs."""


class TrickAnimator:
    """Plays a trick's keyframes by passing each to `on_keyframe` at its scheduled time."""

    def __init__(
        self,
        view: View,
        environment: Environment,
        timer: OneShotTimer,
        on_keyframe: Callable[[Keyframe], None],
    ) -> None:
        self._view = view
        self._environment = environment
        self._timer = timer
        self._on_keyframe = on_keyframe
        self._keyframes: Keyframes = []
        self._last_trick_time = -MIN_ANIMATION_INTERVAL_SECONDS
        self._end_time = 0.0

    @property
    def is_animating(self) -> bool:
        return self._end_time > 0

    @property
    def remaining_seconds(self) -> float:
        return max(0.0, self._end_time - time.monotonic())

    def animate_trick(self, previous_view: View, view: View) -> None:
        """Animate `view.trick`, unless tricks arrive too fast or the host is busy."""
        environment = self._environment
        now = time.monotonic()
        is_too_soon = now - self._last_trick_time < MIN_ANIMATION_INTERVAL_SECONDS
        self._last_trick_time = now
        if is_too_soon or environment.is_busy() or not environment.reserve_animation():
            self.show_final_frame(view)
            return
        self._view = view
        self._keyframes = build_keyframes(previous_view, view, is_brief=environment.is_remote)
        self._end_time = now + sum(seconds for _, seconds in self._keyframes)
        self._show_next_keyframe()

    def show_final_frame(self, view: View) -> None:
        """Cancel any running animation and show `view`."""
        self._timer.cancel()
        self._keyframes = []
        self._end_time = 0
        self._on_keyframe(Keyframe.from_view(view))

    def _show_next_keyframe(self) -> None:
        if not self._keyframes or self._environment.is_busy():
            self.show_final_frame(self._view)
            return
        keyframe, seconds = self._keyframes.pop(0)
        self._timer.start(seconds, self._show_next_keyframe)
        self._on_keyframe(keyframe)


def build_keyframes(previous_view: View, view: View, is_brief: bool) -> Keyframes:
    """Return the keyframes from `previous_view` to `view`.

    `is_brief` selects fewer keyframes, for a low-bandwidth connection.
    """
    trick = view.trick
    assert trick
    keyframe = Keyframe(view, view, previous_view.decks, previous_view.score, previous_view.limbo)
    keyframes: Keyframes = []
    if not trick.leader:
        keyframe = replace(
            keyframe,
            deck_sizes=Pair(previous_view.decks.player - 1, previous_view.decks.dealer - 1),
        )
        keyframes += _build_flip_keyframes(replace(keyframe, revealed_view=previous_view), is_brief)
    if trick.winner:
        keyframes += _build_capture_keyframes(keyframe, trick, is_brief)
    elif view.features.has_wars:
        keyframes += _build_war_keyframes(keyframe, trick, is_brief)
    elif trick.limbo:
        keyframes.append((keyframe, 0.2))
        keyframes += _build_limbo_keyframes(keyframe, list(Side), seconds=0.24, is_brief=is_brief)
    if view.end:
        keyframes.append((Keyframe.from_view(view), _GAME_END_HOLD_SECONDS))
    return keyframes


def _build_flip_keyframes(keyframe: Keyframe, is_brief: bool) -> Keyframes:
    # The cards that decide a war stay face down longer.
    keyframes = [
        (replace(keyframe, flip_phase=FlipPhase.FACE_DOWN), 0.45 if keyframe.limbo else 0.06)
    ]
    if not is_brief:
        keyframes.append((replace(keyframe, flip_phase=FlipPhase.TILTED), 0.04))
    keyframes.append((replace(keyframe, flip_phase=FlipPhase.ON_EDGE), 0.04))
    return keyframes


def _build_capture_keyframes(keyframe: Keyframe, trick: Trick, is_brief: bool) -> Keyframes:
    """Return keyframes that move the pot to the winner of `trick`."""
    assert trick.winner
    progress_steps = (0.0, 0.5, 0.9) if is_brief else (0.0, 0.12, 0.3, 0.52, 0.74, 0.9)
    hold_seconds = 0.3 if keyframe.limbo or trick.leader else 0.08
    move_seconds = 0.5 if keyframe.limbo else 0.24
    keyframes = [(keyframe, hold_seconds)]
    for progress in progress_steps:
        moving_keyframe = replace(keyframe, limbo=0, moving_cards=((trick.winner, progress),))
        keyframes.append((moving_keyframe, move_seconds / len(progress_steps)))
    return keyframes


def _build_war_keyframes(keyframe: Keyframe, tie: Trick, is_brief: bool) -> Keyframes:
    """Return keyframes that move each side's face-down cards to limbo, one at a time."""
    keyframes = [(keyframe, 0.4)]
    face_down_count = max(map(len, tie.face_down))
    step_seconds = _WAR_ANIMATION_SECONDS / max(face_down_count, 4) / 2
    keyframe = replace(keyframe, limbo=keyframe.limbo + 2)
    for card_index in range(face_down_count):
        active_sides = [side for side in Side if len(tie.face_down.of(side)) > card_index]
        deck_sizes = [keyframe.deck_sizes.of(side) - active_sides.count(side) for side in Side]
        keyframe = replace(keyframe, deck_sizes=Pair(*deck_sizes))
        keyframes += _build_limbo_keyframes(keyframe, active_sides, step_seconds, is_brief)
        keyframe = replace(keyframe, limbo=keyframe.limbo + len(active_sides))
        keyframes.append((keyframe, step_seconds))
    return keyframes


def _build_limbo_keyframes(
    keyframe: Keyframe, sides: list[Side], seconds: float, is_brief: bool
) -> Keyframes:
    """Return keyframes that move one card from each of `sides` to limbo in `seconds`."""
    progress_steps = (0.45,) if is_brief else (0.8, 0.55, 0.3)
    keyframes = []
    for progress in progress_steps:
        moving_cards = tuple((side, progress) for side in sides)
        keyframes.append(
            (replace(keyframe, moving_cards=moving_cards), seconds / len(progress_steps))
        )
    return keyframes
