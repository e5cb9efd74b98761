"""Checks the output of students' programs against the rules.

    text -> parser, by a format -> transcript -> validation, on the engine -> verdict

The parser knows wording and no rules. Validation knows rules and no wording.
"""
