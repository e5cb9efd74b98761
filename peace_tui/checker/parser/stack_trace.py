"""Detects a crash in a program's output."""

import re

from peace_tui.checker.transcript import StackTrace

_MAX_QUOTED_LENGTH = 200
# These may start mid-line, after a prompt. Each starts with a literal, which `re` finds quickly.
_CRASH_REGEXES = (
    r"Traceback \(most recent call last\)",
    r'  File "[^"\n]{1,300}+", line [0-9]',
    r'Exception in thread "[^"\\\n]{0,80}+" [\w.$]',
    # A program may print an error that it caught. It is a crash only if a stack frame follows.
    r"Error\b[^\n]{0,150}+\n[ \t]{1,20}at \S",
    r"Exception\b[^\n]{0,150}+\n[ \t]{1,20}at \S",
    r"Unhandled [Ee]xception[.:] \w",
    r"egmentation fault(?:$|: [0-9]|  )",
    r"Bus error(?:$|: [0-9]|  )",
    r"Abort trap(?:$|: [0-9]|  )",
    r"Aborted(?<!.Aborted)$",
    r"\(core dumped\)",
    r"terminate called (?:after|without)",
    r"libc\+\+abi",
    r"thread '[^'\n]{1,80}+'(?: \([0-9]+\))? panicked",
    r"panic: (?:runtime error|(?<!.panic: ))",
)
_CRASH_PATTERNS = [re.compile(regex, re.MULTILINE) for regex in _CRASH_REGEXES]
_EXTERNAL_CAUSES = (
    "EOFError",
    "KeyboardInterrupt",
    "BrokenPipe",
    "EPIPE",
    "No line found",
    ".Scanner.",
)


def strip_stack_trace(text: str) -> tuple[str, StackTrace | None]:
    """Return the lines of `text` above its first stack trace, and that trace or None."""
    matches = [pattern.search(text) for pattern in _CRASH_PATTERNS]
    offsets = [match.start() for match in matches if match]
    if not offsets:
        return text, None
    line_offset = text.rfind("\n", 0, min(offsets)) + 1
    output = text[:line_offset]
    trace = text[line_offset:]
    quote_offset = max(line_offset, min(offsets) - _MAX_QUOTED_LENGTH // 2)
    first_line = text[quote_offset : quote_offset + _MAX_QUOTED_LENGTH].partition("\n")[0]
    has_external_cause = any(cause in trace for cause in _EXTERNAL_CAUSES)
    return output, StackTrace(output.count("\n") + 1, first_line.strip(), has_external_cause)
