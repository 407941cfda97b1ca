"""Runs a YAML suite as pytest tests."""

import functools
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from ._binary import run


def _spell(found: dict[str, Any]) -> str:
    lines = [(f"{found['file']}:{found.get('line', 1)}: " if "file" in found else "") + found["message"]]
    if "change" in found:
        lines += [f"expected: {found['change']['old']}", f"actual: {found['change']['new']}"]
    return "\n".join([*lines, found.get("hint", "")]).rstrip()


def suite(path: str | os.PathLike[str], flags: Sequence[str] = ()) -> Callable[[int], None]:
    """Returns a test function with a case for each test of a YAML suite.

    `flags` are those of `mcpreel test`. The tests share a connection, so the first that is run runs them all.
    """
    import pytest  # the rest of the package works without it

    listed = run("test", "--list", os.fspath(path), *flags)
    if listed.returncode:
        raise ValueError(listed.stderr.strip())
    cases = []
    for index, line in enumerate(listed.stdout.split("\n")[:-1]):
        name, skipped, reason = line.partition("\t")
        cases.append(pytest.param(index, id=name, marks=[pytest.mark.skip(reason=reason)] if skipped else []))
    run_once = functools.cache(lambda: run("test", "--format=json", os.fspath(path), *flags))

    @pytest.mark.parametrize("index", cases)
    def test(index: int) -> None:
        done = run_once()
        if done.returncode not in (0, 1):
            pytest.fail(done.stderr, pytrace=False)
        report = json.loads(done.stdout)
        own = report["tests"][index]
        # A suite can also fail as a whole, as for a stale baseline.
        whole = done.returncode == 1 and all(other["status"] != "failed" for other in report["tests"])
        if whole or own["status"] == "failed":
            findings = [found for found in report["findings"] if whole or found["fingerprint"] in own["findings"]]
            pytest.fail("\n".join(map(_spell, findings)), pytrace=False)

    return test
