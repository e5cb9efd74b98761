"""Strict JSON serialization of the dataclasses that the server stores and sends.

cattrs follows the type annotations. By default it accepts "1" as a number, a string as a list and
a default for a missing key; the hooks here reject those. A JSON key is the attribute's name unless
`register_field_names` overrides it. The tests of the lobby protocol pin every key.
"""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import date
from enum import StrEnum
from inspect import signature
from types import NoneType
from typing import Any, get_args, get_origin

from cattrs import Converter, override
from cattrs.cols import (
    is_namedtuple,
    namedtuple_dict_structure_factory,
    namedtuple_dict_unstructure_factory,
)
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn

from peace_tui.engine import Card, Pair

StructureHook = Callable[[Any, Any], Any]
"""Called by cattrs with a decoded JSON value and the target type."""
UnstructureHook = Callable[[Any], Any]

_converter = Converter(detailed_validation=False)
_json_keys_by_class: dict[type, dict[str, str]] = {}


class JsonCodec[T]:
    """Encodes and decodes one type. Hooks are built eagerly, so forked processes share them."""

    def __init__(self, value_type: Any) -> None:
        self._value_type = value_type
        self._unstructure = _converter.get_unstructure_hook(value_type)
        self._structure = _converter.get_structure_hook(value_type)

    def encode_line(self, value: T) -> bytes:
        return json.dumps(self._unstructure(value), separators=(",", ":")).encode() + b"\n"

    def decode(self, text: str | bytes) -> T:
        """Parse `text`. Raises ValueError if it is not valid JSON for this codec's type."""
        try:
            value: T = self._structure(json.loads(text), self._value_type)
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError(
                f"JSON has the wrong shape for {self._value_type.__name__}: {error!r}"
            ) from error
        return value


def register_field_names(cls: type, **json_keys: str) -> None:
    """Map attributes of `cls` to JSON keys. Call this before creating a codec that uses `cls`."""
    _json_keys_by_class[cls] = json_keys


def register_tagged_union(union: Any, classes_by_tag: dict[str, type]) -> JsonCodec[Any]:
    """Return a codec for `union` that encodes a value as `{tag: fields}`."""
    tags_by_class = {cls: tag for tag, cls in classes_by_tag.items()}
    unstructure_hooks = {cls: _converter.get_unstructure_hook(cls) for cls in tags_by_class}
    structure_hooks = {cls: _converter.get_structure_hook(cls) for cls in tags_by_class}

    def unstructure_union(value: object) -> object:
        cls = type(value)
        return {tags_by_class[cls]: unstructure_hooks[cls](value)}

    def structure_union(value: Any, _: Any) -> object:
        (tag,) = _require_type(value, dict)
        cls = classes_by_tag[tag]
        return structure_hooks[cls](value[tag], cls)

    _converter.register_unstructure_hook(union, unstructure_union)
    _converter.register_structure_hook(union, structure_union)
    return JsonCodec(union)


def _require_type[T](value: Any, value_type: type[T]) -> T:
    if type(value) is not value_type:
        raise TypeError(f"expected {value_type.__name__}, got {type(value).__name__}")
    return value


def _is_object_type(value_type: Any) -> bool:
    return get_origin(value_type) is None and (
        is_dataclass(value_type) or is_namedtuple(value_type)
    )


def _get_field_overrides(value_type: type) -> dict[str, Any]:
    json_keys = _json_keys_by_class.get(value_type, {})
    return {attribute: override(rename=json_key) for attribute, json_key in json_keys.items()}


def _make_object_unstructure_hook(value_type: Any) -> UnstructureHook:
    make_hook = (
        make_dict_unstructure_fn
        if is_dataclass(value_type)
        else namedtuple_dict_unstructure_factory
    )
    return make_hook(value_type, _converter, **_get_field_overrides(value_type))


def _make_object_structure_hook(value_type: Any) -> StructureHook:
    make_hook = (
        make_dict_structure_fn if is_dataclass(value_type) else namedtuple_dict_structure_factory
    )
    structure_fields = make_hook(value_type, _converter, **_get_field_overrides(value_type))
    json_keys = _json_keys_by_class.get(value_type, {})
    required_keys = {
        json_keys.get(attribute, attribute) for attribute in signature(value_type).parameters
    }

    def structure_object(value: Any, _: Any) -> object:
        if not _require_type(value, dict).keys() >= required_keys:
            raise KeyError(min(required_keys - value.keys()))
        return structure_fields(value, value_type)

    return structure_object


def _is_sequence_type(value_type: Any) -> bool:
    """Return whether `value_type` is a `Pair[T]` or a `tuple[T, ...]`."""
    return get_origin(value_type) in (Pair, tuple)


def _make_sequence_unstructure_hook(value_type: Any) -> UnstructureHook:
    unstructure_item = _converter.get_unstructure_hook(get_args(value_type)[0])
    return lambda items: list(map(unstructure_item, items))


def _make_sequence_structure_hook(value_type: Any) -> StructureHook:
    item_type = get_args(value_type)[0]
    structure_item = _converter.get_structure_hook(item_type)
    build_sequence = Pair._make if get_origin(value_type) is Pair else tuple

    def structure_sequence(value: Any, _: Any) -> object:
        items = _require_type(value, list)
        return build_sequence([structure_item(item, item_type) for item in items])

    return structure_sequence


def _is_optional_type(value_type: Any) -> bool:
    """Return whether `value_type` is `T | None`, whose hook cattrs would otherwise build lazily."""
    return get_args(value_type)[1:] == (NoneType,)


def _make_optional_structure_hook(value_type: Any) -> StructureHook:
    inner_type = get_args(value_type)[0]
    structure_inner = _converter.get_structure_hook(inner_type)

    def structure_optional(value: Any, _: Any) -> object:
        return None if value is None else structure_inner(value, inner_type)

    return structure_optional


for _scalar_type in (str, int, float, bool):
    _converter.register_structure_hook(_scalar_type, _require_type)
_converter.register_structure_hook(StrEnum, lambda value, value_type: value_type(value))
_converter.register_structure_hook(Card, lambda value, _: Card.parse(_require_type(value, str)))
_converter.register_structure_hook(date, lambda value, _: date.fromisoformat(value))
_converter.register_structure_hook_factory(_is_object_type, _make_object_structure_hook)
_converter.register_structure_hook_factory(_is_sequence_type, _make_sequence_structure_hook)
_converter.register_structure_hook_factory(_is_optional_type, _make_optional_structure_hook)

# A probability of exactly 0 or 1 may be an int, which `_require_type` would reject as a float.
_converter.register_unstructure_hook(float, float)
_converter.register_unstructure_hook(StrEnum, str)
_converter.register_unstructure_hook(Card, str)
_converter.register_unstructure_hook(date, date.isoformat)
_converter.register_unstructure_hook_factory(_is_object_type, _make_object_unstructure_hook)
_converter.register_unstructure_hook_factory(_is_sequence_type, _make_sequence_unstructure_hook)
