"""A cancellable one-shot timer for widgets."""

from collections.abc import Callable
from functools import partial

from textual.message_pump import MessagePump

from peace_tui.play.scheduling import CallbackTimer


class OneShotTimer:
    """Runs a callback once in its owner's message loop, so never after the owner is removed.

    Textual's timer is unsuitable because its callback may still be queued after it is stopped.
    """

    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._timer = CallbackTimer()
        self._pending_callback: Callable[[], None] | None = None

    def start(self, delay_seconds: float, callback: Callable[[], object]) -> None:
        """Schedule `callback` in `delay_seconds`, replacing any pending callback."""

        def on_timeout() -> None:
            if self._pending_callback is on_timeout:
                callback()

        self._pending_callback = on_timeout
        self._timer.schedule(delay_seconds, partial(self._owner.call_later, on_timeout))

    def cancel(self) -> None:
        self._pending_callback = None
        self._timer.cancel()
