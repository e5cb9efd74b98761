"""Drafts a format from the line templates of a program's output."""

import re
from collections import Counter
from collections.abc import Iterator

from peace_tui.checker.parser.lines import find_card_tokens
from peace_tui.checker.parser.output_format import PLACEHOLDER_NAMES
from peace_tui.checker.parser.patterns import MAX_PATTERN_LENGTH
from peace_tui.checker.parser.stack_trace import strip_stack_trace
from peace_tui.errors import escape_control_chars
from peace_tui.files import notation
from peace_tui.files.source import SourceFile
from peace_tui.formatting.phrases import pluralize

_SAMPLE_CHARS = 200_000
_MAX_TEMPLATE_COUNT = 25
_CARD_PLACEHOLDER = "\0"
"""Replaces each card until the line's cards are counted. A text file cannot contain it."""
# A rank in letters, but not the article "a", or the "two" of "Player Two" or "two cards".
_RANK_WORD_PATTERN = re.compile(
    rf"(?<!player )(?<!')(?!a [a-z]|[0-9]){notation.RANK_ONLY_REGEX}(?! card)", re.IGNORECASE
)
_VARIABLE_TEXT_PATTERN = re.compile(r"(?P<name>\b(?:player|p) ?[12]\b)|[0-9]+|[{}]", re.IGNORECASE)
_GAP_RUN_PATTERN = re.compile(r"\{\.\.\.\}(?:[ ,]*\{\.\.\.\})+")
_CARD_RUN_PATTERN = re.compile(r"""\x00(?:[ ,;|'"\[\]()]{0,6}\x00){2,}""")
_DRAFT_HEADER = (
    "# A draft of a format. Name the sides, and write {side}, {winner} or {champion} where a line",
    "# names one. Write {count}, {wins} or {number} for a {...}, and add {tie} or {draw}.",
    "# A line without fields is not checked. The first pattern that matches takes a line.",
    f"sides: {PLACEHOLDER_NAMES.player} / {PLACEHOLDER_NAMES.dealer}",
)


def draft_format(source: SourceFile) -> Iterator[str]:
    """Yield the lines of a draft: the most frequent templates, in order of first appearance."""
    text, _ = strip_stack_trace(source.normalized_text)
    sample = text[:_SAMPLE_CHARS]
    has_suits = any(find_card_tokens(sample))
    template_counts = Counter[str]()
    for line in sample.split("\n"):
        template = _convert_to_template(" ".join(line.split()), has_suits)[:MAX_PATTERN_LENGTH]
        if any(char.isalpha() for char in template):
            template_counts[template] += 1
    frequent_templates = dict(template_counts.most_common(_MAX_TEMPLATE_COUNT))
    yield from _DRAFT_HEADER
    for template, line_count in template_counts.items():
        if template in frequent_templates:
            yield ""
            yield f"# {pluralize(line_count, 'line')}"
            yield escape_control_chars(template)
    omitted_count = len(template_counts) - len(frequent_templates)
    if omitted_count:
        yield from ("", f"# Left out: {pluralize(omitted_count, 'rarer shape')}.")
    if len(text) > _SAMPLE_CHARS:
        yield from ("", f"# Only the first {_SAMPLE_CHARS:,} characters were counted.")


def _convert_to_template(line: str, has_suits: bool) -> str:
    for token in reversed(list(find_card_tokens(line))):
        line = line[: token.start] + _CARD_PLACEHOLDER + line[token.end :]
    if not has_suits:
        line = _RANK_WORD_PATTERN.sub("0", line)
    # Numbers and braces become gaps, except for the number of "Player 1".
    line = _VARIABLE_TEXT_PATTERN.sub(lambda match: match["name"] or "{...}", line)
    line = _CARD_RUN_PATTERN.sub("{cards}", line)
    if line.count(_CARD_PLACEHOLDER) == 1:
        line = line.replace(_CARD_PLACEHOLDER, "{card}")
    elif line.count(_CARD_PLACEHOLDER) == 2:
        line = line.replace(_CARD_PLACEHOLDER, "{card1}", 1).replace(_CARD_PLACEHOLDER, "{card2}")
    line = _GAP_RUN_PATTERN.sub("{...}", line.replace(_CARD_PLACEHOLDER, "{...}"))
    # A leading "#" would make the pattern a comment, and a leading "?" would make it optional.
    return line.lstrip("#? ")
