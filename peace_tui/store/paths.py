"""The paths of the data directory and the files in it."""

import os
from pathlib import Path

from platformdirs import user_data_path


def get_data_directory() -> Path:
    configured_directory = os.environ.get("PEACE_HOME")
    if configured_directory:
        return Path(configured_directory).expanduser().absolute()
    return user_data_path("peace-tui", appauthor=False)


def get_history_path() -> Path:
    return get_data_directory() / "history.db"


def get_error_log_path() -> Path:
    return get_data_directory() / "errors.log"
