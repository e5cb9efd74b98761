"""JSON Lines encoding of game events. Every field is part of the public interface."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from peace_tui.engine import Card, Deal, End, Game, Pair, Side, Trick, View
from peace_tui.options import get_house_rules
lazy from peace_tui.engine.puzzles import Puzzle


def encode_event(event: Deal | Trick | End) -> str:
    """Encode `event` with all of its cards, including face-down ones."""
    match event:
        case Deal():
            fields = _serialize_deal(event) | _serialize_cards_by_side(event.hands)
        case Trick():
            fields = _serialize_trick(event)
            if not event.winner:
                fields["face_down"] = _serialize_cards_by_side(event.face_down)
            fields["odds"] = _serialize_pair(event.odds) if event.odds else None
        case End():
            fields = _serialize_end(event)
    return json.dumps(fields)


def encode_event_for_seat(
    event: Deal | View | Trick | End,
    seed: int | None,
    extra_fields: Mapping[str, object] | None = None,
) -> str:
    """Encode `event` as the player may see it. `seed` is None if it must stay hidden."""
    match event:
        case Deal():
            fields = _serialize_deal(event) | {"seed": seed, "level": event.rules.level}
        case View():
            fields = _serialize_turn(event)
        case Trick():
            fields = _serialize_trick(event)
        case End():
            fields = _serialize_end(event) | {
                "seed": seed,
                "face_down": _serialize_cards_by_side(event.face_down),
            }
    if extra_fields:
        fields.update(extra_fields)
    return json.dumps(fields)


def get_puzzle_fields(puzzle: Puzzle, game: Game) -> dict[str, Any]:
    """Return the JSON fields of `puzzle`. `game` must be at the puzzle's starting position."""
    view = game.view(None)
    return {
        "number": puzzle.number,
        "goal": puzzle.goal,
        "player": _serialize_cards(game.view(Side.PLAYER).hand),
        "dealer": _serialize_cards(game.view(Side.DEALER).hand),
        "score": _serialize_pair(view.score),
        "limbo": view.limbo,
        "led": _serialize_led_card(view),
    }


def _serialize_deal(deal: Deal) -> dict[str, Any]:
    return {
        "event": "deal",
        "mode": deal.rules.mode,
        "seed": deal.seed,
        "rules": get_house_rules(deal.rules),
    }


def _serialize_turn(view: View) -> dict[str, Any]:
    return {
        "event": "turn",
        "number": view.tricks + 1,
        "hand": _serialize_cards(view.hand),
        "led": _serialize_led_card(view),
    }


def _serialize_led_card(view: View) -> str | None:
    return str(view.led) if view.led else None


def _serialize_trick(trick: Trick) -> dict[str, Any]:
    return {
        "event": "trick",
        "number": trick.number,
        "player": str(trick.cards.player),
        "dealer": str(trick.cards.dealer),
        "winner": trick.winner,
        "score": _serialize_pair(trick.score),
        "limbo": trick.limbo,
    }


def _serialize_end(end: End) -> dict[str, Any]:
    fields = {"event": "end", "winner": end.winner, "reason": end.reason, "tricks": end.tricks}
    if end.period:
        fields["period"] = end.period
    return fields


def _serialize_pair(pair: Pair[float]) -> dict[str, float]:
    return {"player": pair.player, "dealer": pair.dealer}


def _serialize_cards_by_side(cards: Pair[Iterable[Card | None]]) -> dict[str, list[str]]:
    return {"player": _serialize_cards(cards.player), "dealer": _serialize_cards(cards.dealer)}


def _serialize_cards(cards: Iterable[Card | None]) -> list[str]:
    return [str(card) for card in cards]
