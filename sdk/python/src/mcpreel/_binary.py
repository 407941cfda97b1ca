"""Finds the mcpreel program, and reads what it writes."""

import functools
import json
import os
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

# The seconds that a process has to end, once it is told to.
PATIENCE = 30
KILLED = "its process was killed, or did not end when told to"


def binary() -> str:
    """Returns the path of the program: MCPREEL_BIN, or the one that the wheel installed."""
    given = os.environ.get("MCPREEL_BIN")
    if not given:
        return _installed()
    return os.path.abspath(given) if os.path.dirname(given) else given


@functools.cache
def _installed() -> str:
    for package in metadata.distributions(name="mcpreel"):
        for file in package.files or []:
            if file.name in ("mcpreel", "mcpreel.exe") and os.path.isfile(file.locate()):
                return os.path.realpath(file.locate())
    raise FileNotFoundError("the mcpreel program is not installed; install the wheel, or set MCPREEL_BIN to its path")


def run(*args: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([binary(), *args], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")


def parse_lines(text: bytes) -> list[dict[str, Any]]:
    """Parses an object from each whole line. A process may be in the middle of the last."""
    return [json.loads(line) for line in text.split(b"\n")[:-1]]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return parse_lines(path.read_bytes()) if path.exists() else []
