"""Reads the submitters' names from Gradescope's `submission_metadata.yml`.

The file also holds every autograder result, so it is streamed: loading it takes 40 times its size
in memory. Its structure is `{FILE: {":submitters": [{":name": NAME}]}}`.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

lazy import yaml

_FILE_DEPTH = 1
_SECTION_DEPTH = 2
_SUBMITTER_DEPTH = 4


def parse_submitters(metadata: bytes) -> dict[str, str]:
    """Map each submission's file stem to its submitters' names. Stop at any invalid YAML."""
    names_by_stem = defaultdict[str, list[str]](list)
    stem = section = previous_value = ""
    with suppress(yaml.YAMLError):
        for depth, value in _iter_scalars(metadata):
            if depth == _FILE_DEPTH:
                stem = PurePosixPath(value).stem
            elif depth == _SECTION_DEPTH:
                section = value
            is_submitter_field = depth == _SUBMITTER_DEPTH and section == ":submitters"
            if is_submitter_field and previous_value == ":name" and value:
                names_by_stem[stem].append(value)
            previous_value = value
    return {stem: " & ".join(names) for stem, names in names_by_stem.items()}


def _iter_scalars(document: bytes) -> Iterator[tuple[int, str]]:
    """Yield the nesting depth and the text of each key and value in `document`."""
    depth = 0
    for event in yaml.parse(document, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            yield depth, event.value
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
