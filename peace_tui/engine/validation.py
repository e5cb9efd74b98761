"""Validation of arguments to the public API. Every invalid argument raises ValueError."""

from enum import StrEnum
from numbers import Integral


def parse_enum[E: StrEnum](name: str, value: str, enum_type: type[E]) -> E:
    """Return `value` as a member of `enum_type`, or raise a ValueError that names `name`."""
    try:
        return enum_type(value)
    except ValueError:
        raise ValueError(f"{name} must be one of {', '.join(enum_type)}, not {value!r}") from None


def parse_int(name: str, value: object, min_value: int, max_value: int) -> int:
    """Return `value` as an `int`, or raise a ValueError that names `name`.

    Both bounds are inclusive. NumPy's integers are accepted, and floats and booleans are not.
    """
    if isinstance(value, (int, Integral)) and not isinstance(value, bool):
        integer = int(value)
        if min_value <= integer <= max_value:
            return integer
    raise ValueError(f"{name} must be an integer from {min_value} to {max_value}, not {value!r}")


def validate_type(name: str, value: object, expected_type: type) -> None:
    """Raise a ValueError that names `name`, unless `value` is an instance of `expected_type`."""
    if not isinstance(value, expected_type):
        raise ValueError(f"{name} must be a {expected_type.__name__}, not {value!r}")
