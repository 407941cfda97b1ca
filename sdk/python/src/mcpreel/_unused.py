"""After a whole run that passed, deals with the sessions that no test used."""

import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

from ._binary import run

# The options with which pytest runs only some of the tests, or none.
_FILTERS = (
    *("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise"),
    *("collectonly", "setuponly", "setupplan"),
)


def session_of(item: pytest.Item) -> str:
    """Returns a test's file and full name, which don't depend on where pytest was started."""
    names = [
        node.name for node in item.listchain() if not isinstance(node, pytest.Session | pytest.Directory | pytest.File)
    ]
    return "::".join([item.path.name, *names])


class UnusedSessions:
    def __init__(self, config: pytest.Config, action: str) -> None:
        self._config, self._action = config, action
        self._used: defaultdict[str, set[str]] = defaultdict(set)
        self._skipped: set[str] = set()
        self._partial = False
        self._said = ""

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._partial |= bool(items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._partial |= not report.passed  # the tests of a skipped file are unknown

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        """Only the workers of xdist collect, so they say whether they left anything out."""
        self._partial |= getattr(node, "workeroutput", {}).get("mcpreel_partial", True)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        session, used = getattr(report, "mcpreel", ("", []))
        if report.skipped and session:
            self._skipped.add(session)
        for cassette, name in used:
            self._used[cassette].add(name)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["mcpreel_partial"] = self._partial
        elif session.exitstatus != pytest.ExitCode.OK or self._is_filtered():
            self._said = "mcpreel: unused sessions are only looked for after a whole run that passed"
        elif not all([self._prune(cassette, names | self._skipped) for cassette, names in sorted(self._used.items())]):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            if self._action == "fail":
                self._said += "mcpreel: to drop the sessions that no test uses, run the tests with MCPREEL_UNUSED=prune"

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._said:
            terminalreporter.write_line(self._said.rstrip())

    def _is_filtered(self) -> bool:
        # A whole folder may be named, since a cassette serves only the tests beside it.
        folders = all((self._config.invocation_params.dir / arg).is_dir() for arg in self._config.args)
        return self._partial or not folders or any(self._config.getoption(name, None) for name in _FILTERS)

    def _prune(self, cassette: str, sessions: set[str]) -> bool:
        if "" in sessions or not os.path.exists(cassette):
            return True
        with tempfile.TemporaryDirectory(prefix="mcpreel-") as scratch:
            log = Path(scratch, "calls")
            log.write_text(
                "".join(json.dumps({"end": True, "server": cassette, "session": s}) + "\n" for s in sessions)
            )
            done = run("prune", cassette, f"--used={log}", f"--check={self._action == 'fail'}")
        if self._action == "prune" or done.returncode:
            self._said += done.stdout + done.stderr
        return done.returncode == 0
