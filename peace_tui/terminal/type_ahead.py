"""A bounded queue for input that arrives faster than the app processes it."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import App
lazy from textual.widgets import Input

from peace_tui.terminal.input import TerminalEvent
from peace_tui.terminal.key_names import ALT_PREFIX

MAX_QUEUED_EVENTS = 256
# The most event loop iterations for which a busy widget can delay the next event.
_MAX_DEFERRAL_COUNT = 50
# The alt chords that edit by words in a text field. macOS sends b and f for option+arrow.
_EDITING_KEYS_BY_ALT_CHORD = {
    "alt+b": "ctrl+left",
    "alt+f": "ctrl+right",
    "alt+left": "ctrl+left",
    "alt+right": "ctrl+right",
    "alt+backspace": "ctrl+w",
}


class TypeAheadQueue:
    """Passes events to `on_event` one at a time.

    Textual's own queue is unbounded, and gives ctrl+c no way to bypass it.
    """

    def __init__(self, app: App[Any], on_event: Callable[[TerminalEvent], object]) -> None:
        self._app = app
        self._on_event = on_event
        self._loop = asyncio.get_running_loop()
        self._events: deque[TerminalEvent] = deque()
        self._is_dispatching = False
        self._deferral_count = 0

    def add(self, event: TerminalEvent) -> None:
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.clear()
        if len(self._events) < MAX_QUEUED_EVENTS:
            self._events.append(event)
        if not self._is_dispatching:
            self._dispatch_next_event()

    def clear(self) -> None:
        self._events.clear()

    def _dispatch_next_event(self) -> None:
        self._is_dispatching = bool(self._events)
        if not self._is_dispatching:
            return
        if self._deferral_count < _MAX_DEFERRAL_COUNT and self._has_pending_messages():
            self._deferral_count += 1
        else:
            self._deferral_count = 0
            self._dispatch_event(self._events.popleft())
        # Unlike `call_later`, this does not inspect the function again for every key.
        self._app.post_message(events.Callback(self._schedule_dispatch))

    def _dispatch_event(self, event: TerminalEvent) -> None:
        if isinstance(event, events.Key) and event.key.startswith(ALT_PREFIX):
            self._dispatch_alt_chord(event)
        else:
            self._on_event(event)

    def _dispatch_alt_chord(self, chord: events.Key) -> None:
        """Dispatch `chord` as escape and then its key if a dialog is open, or else drop it.

        A stalled connection delivers those two keys together, as the same bytes as the chord.
        """
        screens = self._app.screen_stack
        if len(screens) <= 1:
            return
        if chord.key in _EDITING_KEYS_BY_ALT_CHORD and isinstance(screens[-1].focused, Input):
            self._on_event(events.Key(_EDITING_KEYS_BY_ALT_CHORD[chord.key], None))
            return
        key = events.Key(chord.key.removeprefix(ALT_PREFIX), chord.character)
        key.time = chord.time
        self._events.appendleft(key)
        self._on_event(events.Key("escape", "\x1b"))

    def _schedule_dispatch(self) -> None:
        """Dispatch through the event loop, so that signals, reads and drawing run between keys."""
        self._loop.call_soon(self._dispatch_next_event)

    def _has_pending_messages(self) -> bool:
        """Return whether the previous event, or a message that it caused, is still unhandled.

        An event bubbles from the focused widget through its ancestors, each with its own queue, so
        the next key could overtake it: for example, enter could overtake the digits before it.
        """
        screens = self._app.screen_stack
        if not (screens and screens[-1].focused):
            return False
        return any(node.message_queue_size for node in screens[-1].focused.ancestors_with_self)
