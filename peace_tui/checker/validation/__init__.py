"""Validates a parsed transcript against the rules, by replaying it on the engine.

`result` is the entry point. `rule_inference` selects the rules, `rounds` validates each round
under them, and `replay` simulates a round's tricks. Each other module checks one kind of value.
"""

from peace_tui.checker.validation.assignment import CHECKABLE_MODES, Assignment
from peace_tui.checker.validation.result import ValidationResult, Verdict, validate_transcript

__all__ = ["CHECKABLE_MODES", "Assignment", "ValidationResult", "Verdict", "validate_transcript"]
