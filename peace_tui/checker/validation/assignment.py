"""The teacher's requirements, and the sets of rules that satisfy them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from peace_tui.engine import Deal, Mode, Rules
from peace_tui.engine.games import get_features
from peace_tui.options import GameOptions

CHECKABLE_MODES = (Mode.PEACE, Mode.WAR)


@dataclass(frozen=True)
class Assignment:
    """What the teacher required. A rule that is not in `options` is inferred from each file."""

    options: GameOptions = field(default_factory=dict)
    deal: Deal | None = None
    requires_full_deck: bool = False


class RuleCandidate(NamedTuple):
    """One complete set of rules under which a transcript is validated."""

    rules: Rules
    assignment: Assignment

    @property
    def has_wars(self) -> bool:
        return get_features(self.rules.mode).has_wars

    def is_assigned(self, rule_name: str) -> bool:
        return rule_name in self.assignment.options
