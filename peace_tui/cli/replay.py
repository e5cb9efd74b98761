"""Replay a game file, transcript or saved game."""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from peace_tui.arguments import CommandParser
from peace_tui.checker.loader import is_homework_transcript
from peace_tui.checker.parser import has_many_cards, parse_transcript
from peace_tui.checker.transcript_replay import build_replay
from peace_tui.checker.validation import validate_transcript
from peace_tui.cli.assignment_options import (
    add_assignment_options,
    build_assignment,
    has_assignment_options,
    load_output_format,
)
from peace_tui.cli.full_screen import add_terminal_options, require_terminal, run_tui
from peace_tui.cli.history import load_stored_game
from peace_tui.engine.games.war import TRICK_LIMIT
from peace_tui.engine.record import Record
from peace_tui.engine.timeline import Timeline
from peace_tui.errors import InputError
from peace_tui.files import gamefile
from peace_tui.files.source import SourceFile
from peace_tui.play.replay import Replay
from peace_tui.store.models import StoredGame
from peace_tui.tournament.game_export import load_exported_replay


def add_options(parser: CommandParser) -> None:
    parser.add_argument(
        "game",
        metavar="FILE|ID",
        help="a file (- is standard input), or an ID from 'peace history'",
    )
    add_terminal_options(parser)
    add_assignment_options(parser)


def run_command(options: Namespace) -> int:
    if re.fullmatch("[0-9]{1,30}", options.game) and not Path(options.game).is_file():
        if has_assignment_options(options):
            raise InputError("--format and the rule options apply to a transcript, not to an ID")
        replay = Replay.from_stored_game(load_stored_game(int(options.game)))
    else:
        source = SourceFile.read(options.game)
        if has_assignment_options(options) or is_homework_transcript(source):
            replay = _replay_transcript(source, options)
        else:
            replay = _replay_game_file(source, options.game)
    require_terminal(is_stdin_consumed=options.game == "-")
    return run_tui(options, replay=replay)


def _replay_record(record: Record, file_name: str) -> Replay:
    return Replay.from_stored_game(
        StoredGame(replace(record, tricks=TRICK_LIMIT), is_finished=True), file_name
    )


def _replay_game_file(source: SourceFile, file_name: str) -> Replay:
    try:
        record = gamefile.parse_record(source, {})
    except InputError as error:
        if has_many_cards(source):
            raise InputError(f"{error}. If this file is a transcript, give --format") from None
        raise
    exported_replay = load_exported_replay(source.normalized_text, record, file_name)
    return exported_replay or _replay_record(record, file_name)


def _replay_transcript(source: SourceFile, options: Namespace) -> Replay:
    """Replay a complete deal on the engine, with odds; otherwise use the transcript's tricks."""
    assignment = build_assignment(options)
    transcript = parse_transcript(source, load_output_format(options))
    replay = build_replay(source, validate_transcript(transcript, assignment))
    if replay.deal:
        engine_replay = _replay_record(Record(replay.deal), options.game)
        return replace(engine_replay, names=replay.names, notes=replay.notes)
    timeline = Timeline(replay.initial_view)
    for event in replay.events:
        timeline.add_event(event)
    return Replay(timeline, replay.names, replay.notes, file_name=options.game)
