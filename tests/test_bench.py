"""Tests for the benchmarks' entry point."""

import pytest

from tests.tools.bench import __main__ as bench
from tests.tools.bench import measure, odds


@pytest.mark.parametrize(
    ("target", "expected_error"),
    [
        ({}, None),
        ({"maximum": 2}, None),
        ({"minimum": 2}, None),
        ({"maximum": 0}, "Missed targets:\n  latency"),
        ({"minimum": 3}, "Missed targets:\n  latency"),
    ],
)
def test_main_fails_only_if_target_is_missed(monkeypatch, target, expected_error):
    measure.MISSED_TARGETS.clear()
    monkeypatch.setattr(
        odds, "run_benchmark", lambda: measure.report_metric("latency", 2, **target)
    )
    assert bench.main(["odds"]) == expected_error
