"""The calls that a client made, and checks on them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# A tool's name or "server/tool", alone or with some of its arguments.
Expected = str | tuple[str, Mapping[str, object] | None]


@dataclass(frozen=True)
class Call:
    """A tool call of the client: a line of the call log."""

    server: str
    tool: str
    arguments: dict[str, Any]
    match: str
    failed: bool


def _has(value: object, wanted: object) -> bool:
    """An object may have more keys than are wanted, at any depth."""
    if isinstance(value, list) and isinstance(wanted, list | tuple):
        return len(value) == len(wanted) and all(map(_has, value, wanted))
    if isinstance(value, dict) and isinstance(wanted, Mapping):
        return all(key in value and _has(value[key], item) for key, item in wanted.items())
    return wanted == value and {type(wanted), type(value)} not in ({bool, int}, {bool, float})


def _fits(call: Call, expected: Expected) -> bool:
    tool, some = (expected, None) if isinstance(expected, str) else expected
    return tool in (call.tool, f"{call.server}/{call.tool}") and _has(call.arguments, some or {})


def _spell(expected: Expected) -> str:
    tool, some = (expected, None) if isinstance(expected, str) else expected
    return tool if some is None else f"{tool} {json.dumps(some, ensure_ascii=False, default=repr)}"


def _failure(message: str, calls: Sequence[Call]) -> AssertionError:
    made = "".join("\n  " + _spell((f"{call.server}/{call.tool}", call.arguments)) for call in calls)
    return AssertionError(f"{message}; the calls were:{made or ' none'}")


def assert_order(calls: Sequence[Call], order: Sequence[Expected]) -> None:
    __tracebackhide__ = True
    rest, after = iter(calls), ""
    for expected in order:
        if not any(_fits(call, expected) for call in rest):
            raise _failure(f"{_spell(expected)} was not called{after}", calls)
        after = f" after {_spell(expected)}"


def assert_absent(calls: Sequence[Call], expected: Expected) -> None:
    __tracebackhide__ = True
    if any(_fits(call, expected) for call in calls):
        raise _failure(f"{_spell(expected)} was called", calls)
