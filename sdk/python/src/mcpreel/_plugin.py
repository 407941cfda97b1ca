"""The pytest plugin: the fixture `mcpreel`, and the verdict on each test that uses it."""

import os
from collections.abc import Generator, Iterator

import pytest

from ._reel import Reel
from ._unused import UnusedSessions, session_of

_REEL = pytest.StashKey[Reel]()


def pytest_configure(config: pytest.Config) -> None:
    action = os.environ.get("MCPREEL_UNUSED")
    if action in ("prune", "fail"):
        config.pluginmanager.register(UnusedSessions(config, action))
    elif action:
        raise pytest.UsageError(f'MCPREEL_UNUSED is "{action}"; make it prune or fail')


@pytest.fixture
def mcpreel(request: pytest.FixtureRequest) -> Iterator[Reel]:
    """This test's MCP servers and models, recorded or replayed as MCPREEL_MODE says."""
    item = request.node
    session = session_of(item)
    file = os.path.relpath(item.path, request.config.invocation_params.dir)
    reel = item.stash[_REEL] = Reel(item.path.parent, session, ["pytest", file + session[len(item.path.name) :]])
    yield reel
    _judge(reel)


def _judge(reel: Reel) -> None:
    if problems := reel._finish():
        pytest.fail(problems, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges the test itself, unless a fixture has made a server and may use it until its teardown."""
    reel = item.stash.get(_REEL, None)
    if reel is None:
        return (yield)
    in_fixture = bool(reel._names)
    try:
        yield
    except pytest.skip.Exception:
        reel._finish()  # a test that skips itself leaves calls out
        raise
    except BaseException:
        if not in_fixture:
            item.add_report_section("call", "mcpreel", reel._finish())  # a miss is the likely cause
        raise
    if not in_fixture:
        _judge(reel)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Puts what a test used on its reports, which also reach us from the workers of xdist."""
    report = yield
    reel = item.stash.get(_REEL, None)
    if reel and report.when == "setup" and report.skipped:
        reel._finish()
    if os.environ.get("MCPREEL_UNUSED"):
        vars(report)["mcpreel"] = (session_of(item), reel.used if reel else [])
    return report
