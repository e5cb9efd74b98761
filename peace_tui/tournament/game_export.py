"""Game files for `--keep`, whose header comments name the entrants and any forfeit."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from peace_tui.engine import End, Pair, Reason, Side
from peace_tui.engine.record import Record
from peace_tui.errors import InputError, escape_control_chars
from peace_tui.files import atomic_write, gamefile
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.play.replay import RecordLoader, Replay
lazy from peace_tui.tournament.referee import Forfeit, GameResult

_HEADER_PATTERN = re.compile(
    r"# The player is (?P<player>.+), and the dealer is (?P<dealer>.+)\.\n"
    r"(# The (?P<side>player|dealer) forfeited: (?P<kind>[a-z]{1,12})\.\n)?"
)
_GAME_FILE_GLOB = "deal[0-9]*-game[0-9]*-*-vs-*.txt"
_MAX_DISPLAY_NAME_LENGTH = 12
_MAX_FILE_NAME_PART_LENGTH = 24


class GameExporter:
    """Buffers games until the tournament ends, so that no running bot can read their seeds."""

    def __init__(self, output_directory: str, deal_count: int) -> None:
        """Create `output_directory`. Raise `InputError` if it is not writable."""
        self._output_directory = Path(output_directory)
        self._deal_number_width = len(str(deal_count))
        self._game_count = 0
        try:
            self._output_directory.mkdir(parents=True, exist_ok=True)
            # An anonymous file keeps memory use constant. `close` closes it.
            self._spool = TemporaryFile("w+", encoding="utf-8", dir=output_directory)  # noqa: SIM115
        except OSError as error:
            message = f"--keep needs a writable directory: {error.strerror}"
            raise InputError(message, output_directory) from None

    def close(self) -> None:
        self._spool.close()

    def add_deal(self, deal_number: int, results: list[GameResult]) -> None:
        """Buffer each game in `results` that has a record.

        The deal and game numbers keep file names unique when sanitized entrant names collide.
        """
        deal_label = str(deal_number).zfill(self._deal_number_width)
        game_number_width = len(str(len(results)))
        for game_number, (names, _, forfeit, record) in enumerate(results, 1):
            if not record:
                continue
            game_label = str(game_number).zfill(game_number_width)
            matchup = f"{_sanitize_filename(names.player)}-vs-{_sanitize_filename(names.dealer)}"
            file_name = f"deal{deal_label}-game{game_label}-{matchup}.txt"
            text = _format_header(names, forfeit) + gamefile.format_record(record)
            print(json.dumps([file_name, text]), file=self._spool)
            self._game_count += 1

    def write_games(self, on_backup: Callable[[Path], None]) -> None:
        """Write a file for each buffered game.

        If the directory holds different games, they are first moved to a numbered subdirectory,
        whose path is passed to `on_backup`.
        """
        previous_paths = list(self._output_directory.glob(_GAME_FILE_GLOB))
        is_unchanged = len(previous_paths) == self._game_count and self._are_all_games_written()
        if is_unchanged or not self._game_count:
            return
        if previous_paths:
            backup_directory = atomic_write.find_backup_path(self._output_directory / "games")
            backup_directory.mkdir()
            for path in previous_paths:
                path.move_into(backup_directory)
            on_backup(backup_directory)
        for path, text in self._iter_games():
            with atomic_write.open_atomic(str(path), "utf-8", on_backup) as file:
                file.write(text)

    def _iter_games(self) -> Iterator[tuple[Path, str]]:
        """Yield the output path and the text of each buffered game."""
        self._spool.seek(0)
        for line in self._spool:
            file_name, text = json.loads(line)
            yield self._output_directory / file_name, text

    def _are_all_games_written(self) -> bool:
        try:
            return all(path.read_bytes() == text.encode() for path, text in self._iter_games())
        except OSError:
            return False


def _format_header(names: Pair[str], forfeit: Forfeit | None) -> str:
    comments = [f"The player is {names.player}, and the dealer is {names.dealer}."]
    if forfeit:
        comments.append(f"The {forfeit.side} forfeited: {forfeit.kind}.")
    return "".join(f"# {escape_control_chars(comment)}\n" for comment in comments)


def _sanitize_filename(name: str) -> str:
    return re.sub(r"\W+", "_", name)[:_MAX_FILE_NAME_PART_LENGTH]


def load_exported_replay(text: str, record: Record, file_name: str) -> Replay | None:
    """Return a replay of `record`, or None if `text` lacks the header of an exported game.

    The user did not play the game, so the replay has no review or challenge code.
    """
    match = _HEADER_PATTERN.match(text)
    if not match:
        return None
    names = Pair(_truncate_name(match["player"]), _truncate_name(match["dealer"]))
    end_reason_text = ""
    if match["side"]:
        loser = Side(match["side"])
        record = replace(record, given_up=End(loser.other, Reason.FORFEIT, record.tricks))
        end_reason_text = f"{names.of(loser)} forfeited: {match['kind']}."
    loader = RecordLoader(record, Side.PLAYER, reveal_hidden_cards=True)
    return Replay(
        loader.timeline,
        PlayerNames(None, names),
        file_name=file_name,
        loader=loader,
        end_reason_text=end_reason_text,
    )


def _truncate_name(name: str) -> str:
    """Elide the middle of a long `name`, because versions of a bot usually differ at the end."""
    name = escape_control_chars(name)
    if len(name) <= _MAX_DISPLAY_NAME_LENGTH:
        return name
    ending = f"..{name[-3:]}"
    return name[: _MAX_DISPLAY_NAME_LENGTH - len(ending)] + ending
