"""A manually advanced clock, stored in a file so that all processes read the same time."""

from pathlib import Path


class FileClock:
    def __init__(self, path):
        self.path = Path(path)

    def __call__(self):
        return float(self.path.read_text()) if self.path.exists() else 0.0

    def advance(self, seconds):
        temporary_path = self.path.with_suffix(".new")
        temporary_path.write_text(str(self() + seconds))
        temporary_path.replace(self.path)
