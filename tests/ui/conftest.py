import pytest

from peace_tui.ui.dialogs import replay
from peace_tui.ui.game import screen


@pytest.fixture
def no_dealer_delay(monkeypatch):
    monkeypatch.setattr(screen, "DEALER_ANSWER_DELAY_SECONDS", 0)
    monkeypatch.setattr(screen, "DEALER_LEAD_DELAY_SECONDS", 0)


@pytest.fixture
def no_input_debounce(monkeypatch):
    """Make the game-over dialog accept enter and digits immediately."""
    monkeypatch.setattr(replay, "INPUT_DEBOUNCE_SECONDS", 0)


@pytest.fixture
def long_input_debounce(monkeypatch):
    monkeypatch.setattr(replay, "INPUT_DEBOUNCE_SECONDS", 1000)
