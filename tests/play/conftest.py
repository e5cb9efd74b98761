import pytest

from peace_tui.engine import Deal
from peace_tui.engine.record import Record
from peace_tui.play.user_session import UserSession


@pytest.fixture
def history_path(home):
    return home / "history.db"


@pytest.fixture
def start_session(history_path):
    """Return a factory of sessions on the test's history. Each simulates one process."""
    sessions = []

    def start_session(game_request=None, **options):
        game_request = Record(game_request) if isinstance(game_request, Deal) else game_request
        sessions.append(UserSession.start(history_path, game_request, **options))
        return sessions[-1]

    yield start_session
    for session in sessions:
        session.close()
