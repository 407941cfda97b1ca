"""Records each example against the stand-in provider, replays it elsewhere, and breaks it.

.ci/sdk runs this with pytest in a copy of sdk/, where the packages are installed. STANDIN is
the provider's program, and SERVERS the folder of the servers' commands. BROKEN_RUNS repeats
the run of the broken agent.
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run_tests(project: Path, **env: str) -> subprocess.CompletedProcess[str]:
    modules = HERE.parent / "node_modules"
    if (project / "package.json").exists():
        command = ["node", str(modules / "vitest/vitest.mjs"), "run"]
        if not (project / "node_modules").exists():
            (project / "node_modules").symlink_to(modules)
    else:
        command = [sys.executable, "-m", "pytest"]
    own = project.with_name(project.name + "-home")
    own.mkdir(exist_ok=True)
    node = os.path.dirname(shutil.which("node") or "")
    env = {"HOME": str(own), "TMPDIR": str(own), "NO_COLOR": "1", **env, "PATH": f"{node}:{env.get('PATH', own)}"}
    return subprocess.run(command, cwd=project, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def edit(project: Path, files: str, pattern: str, replacement: str) -> None:
    [path] = project.glob(files)
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count == 1
    path.write_text(text)


@pytest.mark.parametrize("name", ["vercel-ai", "openai-agents", "langchain", "pydantic-ai"])
def test_example(name: str, tmp_path: Path) -> None:
    first, key = shutil.copytree(HERE / name, tmp_path / "first"), "sk-" + secrets.token_hex(16)
    standin = [os.environ["STANDIN"], "-key", key, "-until-stdin-closes", str(HERE / "script.json")]
    with subprocess.Popen(standin, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as provider:
        edit(first, "*test*.??", r"https://api\.openai\.com", provider.stderr.readline().split()[-1])
        recorded = run_tests(first, MCPREEL_MODE="record", OPENAI_API_KEY=key, PATH=os.environ["SERVERS"])
    assert recorded.returncode == 0, recorded.stdout
    assert {path.stem for path in first.glob("cassettes/*.reel")} == {"files", "memory", "model"}
    assert not [path for path in (first / "cassettes").rglob("*.json") if key in path.read_text()]

    moved = first.rename(tmp_path / "second")
    replayed = run_tests(moved)
    assert replayed.returncode == 0, replayed.stdout

    # With the test's own check gone, only mcpreel can notice.
    edit(moved, "agent.??", r".*Remember this.*\n", "")
    edit(moved, "*test*.??", r".*mcpreel\.assert.*\n", "")
    for _ in range(int(os.environ.get("BROKEN_RUNS", "1"))):
        broken = run_tests(moved)
        assert broken.returncode == 1, broken.stdout
        assert re.search(r"memory: the recorded call was never made: .*create_entities", broken.stdout), broken.stdout
