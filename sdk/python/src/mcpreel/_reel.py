"""One test's servers and models."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ._binary import binary, read_lines
from ._calls import Call, Expected, assert_absent, assert_order
from ._listener import Listener
from ._supervisor import Ending, Supervisor

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The variables that mcpreel needs, and that a client may not pass on by itself.
_INHERITED = ("MCPREEL_MODE", "PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP")

Word = str | os.PathLike[str]
# What is recorded: a command or a URL.
Source = Sequence[Word] | str


class Options(TypedDict, total=False):
    # Variables for the real server. One that is None is left out.
    env: Mapping[str, Word | None]
    # Whether a recorded call that is never made fails the test. It does by default.
    strict: bool
    # More flags for the mcpreel command.
    flags: Sequence[Word]


class ServerOptions(Options, total=False):
    # Answers that are written by hand, as in a file of stubs.
    stubs: Sequence[Mapping[str, object]]
    # Definitions of tools, for stubs of those that the server lacks.
    tools: Sequence[Mapping[str, object]]
    # Values of --fault.
    faults: Sequence[str]
    # In the place of a source: a cassette that is only read. Its path starts at the test's folder.
    cassette: Word


@dataclass(frozen=True)
class Command:
    """What an MCP client needs to start a server."""

    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)  # pytest prints a failed test's arguments


@dataclass(frozen=True)
class Endpoint:
    url: str


def _words(words: Sequence[Word]) -> list[str]:
    if isinstance(words, str):  # which would come apart into its letters
        raise TypeError(f"give a list of words, such as {words.split()}")
    return [os.fspath(word) for word in words]


def _check(options: Mapping[str, object], known: frozenset[str]) -> None:
    if unknown := options.keys() - known:
        raise TypeError(f"there is no option {min(unknown)}; there are {', '.join(sorted(known))}")


class Reel:
    """One test's servers and models. `rerun` is the command that runs just that test."""

    def __init__(self, folder: Path, session: str, rerun: Sequence[str]) -> None:
        # The session that the test uses in each cassette; "" stands for all.
        self.used: list[tuple[str, str]] = []
        self._folder, self._session, self._rerun = folder.absolute(), session, rerun
        self._supervisor = Supervisor()
        self._scratch = Path(tempfile.mkdtemp(prefix="mcpreel-"))
        self._run = os.environ.get("MCPREEL_RUN") or str(uuid.uuid4())
        self._names: list[str] = []
        self._strict: dict[str, Command] = {}
        # The servers whose env tells them to record.
        self._recording: set[str] = set()
        self._listeners: dict[str, Listener] = {}
        # What the servers were given. A model must know those secrets too, to remove them.
        self._given: dict[str, str] = {}
        self._finished = False

    def server(self, name: str, source: Source | None = None, **options: "Unpack[ServerOptions]") -> Command:
        """Returns the command that stands in for a server, for a client that speaks stdio.

        With no source nothing is recorded, and the answers come from the stubs and any cassette.
        """
        _check(options, ServerOptions.__optional_keys__)
        if source is not None and "cassette" in options:
            raise TypeError("a cassette that you name is only read; leave out either it or the server")
        self._claim(name)
        args = ["replay", *self._existing(options.get("cassette"))] if source is None else ["run", *self._own(name)]
        args += [f"--server-name={name}", f"--supervisor=127.0.0.1:{self._supervisor.port}"]
        args += [f"--calls={self._scratch / 'calls'}", f"--report={self._report(name)}"]
        if stubs := {key: value for key, value in options.items() if key in ("tools", "stubs")}:
            path = self._scratch / f"{name}.stubs.json"
            path.write_text(json.dumps(stubs, ensure_ascii=False), encoding="utf-8")
            args.append(f"--stubs={path}")
        args += [f"--fault={fault}" for fault in options.get("faults", [])]
        args += _words(options.get("flags", []))
        env = self._env(options)
        if (env.get("MCPREEL_MODE") or "replay") != "replay":
            self._recording.add(name)
        if source is not None:
            args += [f"--url={source}"] if isinstance(source, str) else ["--", *_words(source)]
            if options.get("strict", True):
                self._strict[name] = Command(binary(), list(args), dict(env))
        return Command(binary(), args, env)

    def http_server(self, name: str, source: Source | None = None, **options: "Unpack[ServerOptions]") -> Endpoint:
        """Starts a stand-in for a server, for a client that speaks HTTP."""
        __tracebackhide__ = True
        server = self.server(name, source, **options)
        return self._listen(name, server.args, server.env)

    def model(self, url: str, name: str = "model", **options: "Unpack[Options]") -> Endpoint:
        """Starts a stand-in for the model provider at a URL."""
        __tracebackhide__ = True
        _check(options, Options.__optional_keys__)
        self._claim(name)
        args = ["model", *self._own(name), f"--url={url}", f"--report={self._report(name)}", "--until-stdin-closes"]
        args += [f"--strict={options.get('strict', True)}", *_words(options.get("flags", []))]
        return self._listen(name, args, {**self._given, **self._env(options)})

    def calls(self) -> list[Call]:
        """Returns the tool calls so far, of all servers, in the order of their answers."""
        lines = [line for line in read_lines(self._scratch / "calls") if "tool" in line]
        return [Call(at["server"], at["tool"], at["arguments"], at["match"], at["failed"]) for at in lines]

    def assert_called(self, tool: str, some: Mapping[str, object] | None = None) -> None:
        """Fails unless a tool was called, with at least these arguments."""
        __tracebackhide__ = True
        assert_order(self.calls(), [(tool, some)])

    def assert_not_called(self, tool: str, some: Mapping[str, object] | None = None) -> None:
        """Fails if a tool was called, with at least these arguments."""
        __tracebackhide__ = True
        assert_absent(self.calls(), (tool, some))

    def assert_order(self, *order: Expected) -> None:
        """Fails unless the calls came in this order. Others may come between them."""
        __tracebackhide__ = True
        assert_order(self.calls(), order)

    def _finish(self) -> str:
        """Ends every process, and says what was missed or left out. A second time it says nothing."""
        if self._finished:
            return ""
        self._finished = True
        try:
            problems = self._problems()
        finally:
            self._supervisor.close()
            shutil.rmtree(self._scratch, ignore_errors=True)
        return self._failure(problems) if problems else ""

    def _problems(self) -> list[str]:
        endings = self._supervisor.end_all()
        problems = []
        for name in self._names:
            own = [ending for ending in endings if ending.server == name]
            errors = [ending.error for ending in own if ending.error]
            said, ran = self._listeners[name].end() if name in self._listeners else ("", True)
            if not ran:
                errors.append(said)
            elif said:
                print(said, file=sys.stderr)
            problems += self._explain(name, errors + self._unused(name, own))
        return list(dict.fromkeys(problems))

    def _explain(self, name: str, others: list[str]) -> list[str]:
        """Returns a server's misses, and then its other problems."""
        found = read_lines(self._report(name))
        absent = [f"{one['file']} has no recording of this test" for one in found if one["rule"] == "replay-no-session"]
        if absent and name in self._recording:
            absent = [f"{absent[0]}, and the server did not get MCPREEL_MODE; give your client its env too"]
        return [f"{name}: {problem}" for problem in absent or [one["message"] for one in found] + others]

    def _unused(self, name: str, own: list[Ending]) -> list[str]:
        """Returns the recorded calls that no process of a server got."""
        server = self._strict.get(name)
        if not server:
            return []
        if not own and (server.env.get("MCPREEL_MODE") or "replay") == "replay":
            # No client started it. A process that gets no request tells what was recorded, if anything was.
            subprocess.run([server.command, *server.args], env=server.env, input=b"", capture_output=True)
            own = self._supervisor.end_all()
        first = own[0].unused if own else {}
        return [message for key, message in first.items() if all(key in ending.unused for ending in own)]

    def _failure(self, problems: list[str]) -> str:
        return "\n".join([*problems, f"To record this test again: MCPREEL_MODE=record {shlex.join(self._rerun)}"])

    def _listen(self, name: str, args: list[str], env: dict[str, str]) -> Endpoint:
        __tracebackhide__ = True
        listener = Listener([args[0], "--listen=0", *args[1:]], env)
        if not listener.url:
            raise RuntimeError(self._failure(self._explain(name, [listener.end()[0]])))
        self._listeners[name] = listener
        return Endpoint(listener.url)

    def _claim(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
            raise ValueError(f'"{name}" cannot name a cassette; use letters, digits, "_", "." and "-"')
        if name in self._names:
            raise ValueError(f'this test already has a server or model named "{name}"; give each its own name')
        self._names.append(name)

    def _own(self, name: str) -> list[str]:
        """Returns the arguments that name this test's session of a server or model."""
        path = str(self._folder / "cassettes" / f"{name}.reel")
        self.used.append((path, self._session))
        return [path, f"--session={self._session}"]

    def _existing(self, cassette: Word | None) -> list[str]:
        """Returns the argument that names a cassette which is only read, if there is one."""
        if cassette is None:
            return []
        path = os.path.normpath(self._folder / cassette)
        self.used.append((path, ""))
        return [path]

    def _report(self, name: str) -> Path:
        return self._scratch / f"{name}.report"

    def _env(self, options: Options) -> dict[str, str]:
        given = {name: os.fspath(value) for name, value in options.get("env", {}).items() if value is not None}
        self._given |= {name: given[name] for name in given.keys() - _INHERITED if not name.startswith("MCPREEL_")}
        return (
            {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"MCPREEL_RUN": self._run} | given
        )
