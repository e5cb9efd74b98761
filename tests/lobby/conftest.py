import pytest

from tests.support.lobby import LobbyHarness


@pytest.fixture(autouse=True)
def no_command_rate_limit(monkeypatch):
    monkeypatch.setattr("peace_tui.lobby.client_connection._COMMAND_INTERVAL_SECONDS", 0)


@pytest.fixture
async def start_lobby(tmp_path):
    """A function that stops the previous lobby, if any, and starts one on the same database."""
    harnesses = []

    async def restart_lobby(**limits):
        if harnesses:
            await harnesses.pop().stop()
        harnesses.append(LobbyHarness(tmp_path / "tables.db", **limits))
        await harnesses[0].lobby.start()
        return harnesses[0]

    yield restart_lobby
    await harnesses.pop().stop()


@pytest.fixture
async def harness(start_lobby):
    return await start_lobby()
