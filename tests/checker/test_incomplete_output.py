"""Output that ends in a crash, repeats forever, or exceeds a resource limit."""

import pytest

from peace_tui.checker import parser
from peace_tui.checker.parser import lines
from peace_tui.checker.validation import rounds
from tests.support.checker import (
    PEACE_TRANSCRIPT,
    get_fault_kinds,
    get_findings,
    get_first_inconclusive,
    run_checker,
    truncate_before_trick,
)

PYTHON_TRACE = 'Traceback (most recent call last):\n  File "p.py", line 3\n    go()\n{}: oops'
STACK_TRACES = {
    "Python": PYTHON_TRACE.format("IndexError"),
    "Java": 'Exception in thread "main" java.lang.NullPointerException\n\tat War.main(War.java:9)',
    "Node.js": "TypeError: Cannot read properties of undefined\n    at play (war.js:30:21)",
    "C#": "Unhandled exception. System.InvalidOperationException: Queue empty.",
    "C": "Segmentation fault (core dumped)",
    "C on macOS": "Segmentation fault: 11",
    "C++": "terminate called after throwing an instance of 'std::out_of_range'",
    "Rust": "thread 'main' panicked at src/main.rs:4:5:",
    "Go": "panic: runtime error: index out of range [0] with length 0",
}


@pytest.mark.parametrize("line_prefix", ["", "Press Enter: ", "Trick number: 5", 'Type "y"'])
@pytest.mark.parametrize("language", STACK_TRACES)
def test_stack_trace_is_crash_wherever_it_starts_in_line(language, line_prefix):
    output = truncate_before_trick(PEACE_TRANSCRIPT, 5) + line_prefix + STACK_TRACES[language]
    ((_, fault),) = run_checker(output).faults
    assert (fault.kind, fault.line) == ("crash", 23)


def test_crash_before_first_trick_is_wrong():
    assert get_fault_kinds(PYTHON_TRACE.format("NameError")) == ["crash"]


def test_caught_error_is_not_crash_and_does_not_hide_one():
    output = "ValueError: enter y or n\n" + PEACE_TRANSCRIPT
    assert get_findings(output) == []
    assert get_fault_kinds(output + STACK_TRACES["C"]) == ["crash"]


def test_crash_at_end_of_input_is_unread():
    _, subject = get_first_inconclusive(PEACE_TRANSCRIPT + PYTHON_TRACE.format("EOFError"))
    assert "input ran out" in subject


@pytest.mark.parametrize("mode", [None, "war"])
@pytest.mark.parametrize(
    ("card", "result_line"),
    [("7C", "Player's card wins."), ("7C", "War!"), ("9C", "Player's card wins")],
)
def test_stuck_loop_is_wrong(card, result_line, mode):
    output = f"Player played: 7S\nDealer played: {card}\n{result_line}\n" * 40
    result = run_checker(output, mode=mode)
    assert result.verdict == "wrong"
    assert result.likely_bug == "a loop plays the same cards again and again"


@pytest.mark.parametrize(
    ("module", "limit_name", "limit"),
    [
        (lines, "MAX_SCAN_COST", 80_000),
        (parser, "MAX_TRICK_COUNT", 60),
        (rounds, "MAX_VALIDATION_COST", 60),
    ],
)
def test_output_beyond_resource_limit_is_checked_up_to_it(monkeypatch, module, limit_name, limit):
    monkeypatch.setattr(module, limit_name, limit)
    output = PEACE_TRANSCRIPT * 20
    assert "the file is too long" in get_first_inconclusive(output)[1]
    assert get_fault_kinds(output.replace("Player's card", "Dealer's card", 1)) == ["wrong-winner"]
