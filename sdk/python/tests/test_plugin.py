"""Runs the installed plugin on a user's project in a temporary folder."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

# A client that swallows every error.
CLIENT = """
import os, subprocess, pytest
SAMPLE = [os.environ.get("SERVER", "no-such-server"), "sample-server"]
CITY = os.environ.get("CITY", "Oslo")

def forecast(server, city=CITY):
    target = ["--url", server.url] if hasattr(server, "url") else ["--", server.command, *server.args]
    command = ["mcpreel", "call", "get_forecast", "city=" + city, "days=1", *target]
    return subprocess.run(command, env=os.environ | getattr(server, "env", {}), capture_output=True, text=True).stdout
"""
ASKS = "(mcpreel): forecast(mcpreel.server('weather', SAMPLE))\n"
RECORD = {"MCPREEL_MODE": "record", "SERVER": "mcpreel"}


class Project:
    def __init__(self, pytester: pytest.Pytester) -> None:
        self.pytester = pytester

    def write(self, **files: str) -> None:
        for name, text in files.items():
            (self.pytester.path / f"{name}.py").write_text(CLIENT + text)

    def run(self, *args: str, **env: str) -> pytest.RunResult:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # others' plugins are slow to load
            patch.setattr(sys, "dont_write_bytecode", True)
            for name, value in env.items():
                patch.setenv(name, value)
            return self.pytester.runpytest("-p", "mcpreel", "-p", "xdist", *args)

    def sessions(self) -> dict[str, str]:
        """Returns the text of each session in the cassette "weather", by its name."""
        texts = map(Path.read_text, self.pytester.path.glob("cassettes/weather.reel/sessions/*.json"))
        return {json.loads(text)["name"]: text for text in texts}


@pytest.fixture
def project(pytester: pytest.Pytester) -> Project:
    return Project(pytester)


def test_a_swallowed_miss_fails_and_names_the_command_for_just_that_test(project: Project) -> None:
    twins = "".join(f"class Test{side}:\n    @staticmethod\n    def test_it{ASKS}" for side in ("North", "South"))
    project.write(test_a=twins, test_b="def test_it" + ASKS)
    project.run(**RECORD).assert_outcomes(passed=3)
    project.run().assert_outcomes(passed=3)
    missed = project.run(CITY="Lisbon")
    missed.assert_outcomes(failed=3)
    assert re.search(r"weather: no recording of tools/call .*Lisbon", missed.stdout.str())
    command = re.search(r"again: MCPREEL_MODE=record pytest (.*North.*)", missed.stdout.str())[1]
    project.run(*shlex.split(command), CITY="Lisbon", **RECORD).assert_outcomes(passed=1)
    assert {name: re.search(r'"city": ?"(\w+)"', text)[1] for name, text in project.sessions().items()} == {
        "test_a.py::TestNorth::test_it": "Lisbon",
        "test_a.py::TestSouth::test_it": "Oslo",
        "test_b.py::test_it": "Oslo",
    }


def test_a_dropped_call_fails_over_any_number_of_connections(project: Project) -> None:
    project.write(
        test_a="""
def test_it(mcpreel):
    weather = mcpreel.server("weather", SAMPLE, strict="LAX" not in os.environ)
    for city in CITY.split():
        forecast(weather, city)
"""
    )
    assert "weather.reel has no recording of this test" in project.run().stdout.str()
    project.run(CITY="Oslo Lisbon", **RECORD).assert_outcomes(passed=1)
    project.run(CITY="Oslo Lisbon").assert_outcomes(passed=1)
    project.run().stdout.fnmatch_lines(["weather: the recorded call was never made: *Lisbon*", "*1 failed*"])
    project.run(CITY="").stdout.fnmatch_lines(["*never made: *Oslo*", "*1 failed*"])
    project.run(LAX="1").assert_outcomes(passed=1)


def test_a_fixture_keeps_its_server_until_its_teardown(project: Project) -> None:
    project.write(
        test_a="""
@pytest.fixture
def weather(mcpreel):
    server = mcpreel.http_server("weather", SAMPLE)
    yield server
    forecast(server)

def test_it(weather):
    assert "Lisbon" in forecast(weather, "Lisbon")
"""
    )
    project.run(**RECORD).assert_outcomes(passed=1)
    project.run().assert_outcomes(passed=1)
    project.run(CITY="Rome").stdout.fnmatch_lines(["weather: no recording of *Rome*", "*1 error*"])


def test_stubs_faults_and_the_checks_on_calls(project: Project) -> None:
    project.write(
        test_a="""
def test_it(mcpreel):
    stubs = [{"call": "get_forecast", "returns": "hail"}]
    assert "hail" in forecast(mcpreel.server("up", stubs=stubs))
    assert "broken" in forecast(mcpreel.server("down", stubs=stubs, faults=["tool-error=broken"]), "Rome")
    assert [(call.server, call.failed) for call in mcpreel.calls()] == [("up", False), ("down", True)]
    mcpreel.assert_called("down/get_forecast", {"city": "Rome"})
    mcpreel.assert_not_called("up/get_forecast", {"city": "Rome"})
    mcpreel.assert_order(("get_forecast", {"city": "Oslo"}), "get_forecast")
    pytest.raises(AssertionError, mcpreel.assert_called, "send").match("send was not called; the calls were")
    pytest.raises(AssertionError, mcpreel.assert_not_called, "get_forecast")
    pytest.raises(AssertionError, mcpreel.assert_order, "down/get_forecast", "up/get_forecast")
    pytest.raises(ValueError, mcpreel.server, "up", SAMPLE).match("already has")
    pytest.raises(ValueError, mcpreel.server, "../up", SAMPLE).match("cannot name a cassette")
    pytest.raises(TypeError, mcpreel.server, "other", SAMPLE, stub=stubs).match("no option stub;")
    pytest.raises(TypeError, mcpreel.server, "flags", SAMPLE, flags="--match nearest").match("list of words")
"""
    )
    project.run().assert_outcomes(passed=1)


def test_a_client_that_drops_env_is_told_so(project: Project) -> None:
    project.write(
        test_a="""
def test_it(mcpreel):
    server = mcpreel.server("weather", SAMPLE)
    subprocess.run([server.command, *server.args], env={}, input=b"")
"""
    )
    project.run(MCPREEL_MODE="record").stdout.fnmatch_lines(["weather: *give your client its env too", "*1 failed*"])


def test_a_model_that_was_never_recorded_fails_even_if_that_is_swallowed(project: Project) -> None:
    project.write(test_a="def test_it(mcpreel): pytest.raises(RuntimeError, mcpreel.model, 'http://127.0.0.1:1')")
    project.run().stdout.fnmatch_lines(["model: *model.reel has no recording of this test", "*1 failed*"])


def test_a_kept_process_is_ended_and_a_killed_group_fails(project: Project) -> None:
    project.write(
        test_a="""
KEPT = []

def test_it(mcpreel):
    server = mcpreel.server("weather", stubs=[{"call": "get_forecast", "returns": "hail"}])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    child = subprocess.Popen([server.command, *server.args], start_new_session=True, **pipes)
    KEPT.append(child)
    child.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\\n')
    child.stdout.readline()
    if "KILL" in os.environ:
        os.killpg(child.pid, 9)
"""
    )
    project.run().assert_outcomes(passed=1)
    project.run(KILL="1").stdout.fnmatch_lines(["weather: its process was killed*", "*1 failed*"])


def test_only_a_whole_run_prunes_and_skipped_tests_keep_their_sessions(project: Project) -> None:
    project.write(test_a=f"def test_stays{ASKS}def test_gone{ASKS}", test_b="def test_rests" + ASKS)
    project.run("-n2", **RECORD).assert_outcomes(passed=3)
    project.write(test_a="def test_stays" + ASKS, test_b="pytest.skip(allow_module_level=True)")
    for args in [], ["test_a.py"], ["--ignore=test_b.py"], ["-n1"]:
        project.run(*args, MCPREEL_UNUSED="prune").stdout.fnmatch_lines(["*only looked for after a whole run*"])
    project.write(test_b="@pytest.mark.skip\ndef test_rests" + ASKS)
    project.run("-kstays", MCPREEL_UNUSED="prune").assert_outcomes(passed=1, deselected=1)
    project.run(CITY="Lisbon", MCPREEL_UNUSED="prune").assert_outcomes(failed=1, skipped=1)
    checked = project.run(MCPREEL_UNUSED="fail")
    assert checked.ret == 1 and "test_gone" in checked.stdout.str()
    assert len(project.sessions()) == 3
    assert project.run("-n2", MCPREEL_UNUSED="prune").ret == 0
    assert sorted(project.sessions()) == ["test_a.py::test_stays", "test_b.py::test_rests"]


def test_a_yaml_suite_runs_as_tests(project: Project) -> None:
    step = {"call": "get_forecast", "args": {"city": "Oslo", "days": 1}}
    tests = [{"name": c, **step, "expect": [{"path": "$.content[0].text", "contains": c}]} for c in ("Oslo", "Bergen")]
    suite = {"tests": [{"name": "later", "skip": "why", **step}, *tests]}
    (project.pytester.path / "s.test.yaml").write_text(json.dumps(suite))
    project.write(test_a="from mcpreel import suite\ntest_s = suite('s.test.yaml', ['--', *SAMPLE])")
    done = project.run(SERVER="mcpreel")
    done.assert_outcomes(passed=1, failed=1, skipped=1)
    done.stdout.fnmatch_lines(["expected: contains: Bergen", "FAILED test_a.py::test_s?Bergen?*"])
