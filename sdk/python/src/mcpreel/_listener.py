"""A process of mcpreel that serves HTTP, and so is started by the test and not by a client."""

import os
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence

from ._binary import KILLED, PATIENCE, binary


class Listener:
    def __init__(self, args: Sequence[str], env: Mapping[str, str]) -> None:
        # Its address, or "" if it ended without one.
        self.url = ""
        self._said: list[str] = []
        self._child = subprocess.Popen(
            [binary(), *args],
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        assert self._child.stderr
        for line in self._child.stderr:
            if found := re.search(r"listening on (\S+)", line):
                self.url = found[1]
                break
            self._said.append(line)
        self._reader = threading.Thread(target=self._said.extend, args=[self._child.stderr], daemon=True)
        self._reader.start()

    def end(self) -> tuple[str, bool]:
        """Waits for its end. It returns what it said, and whether it could do its work."""
        assert self._child.stdin
        self._child.stdin.close()
        with self._child:
            try:
                self._child.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                self._child.kill()
            self._reader.join(PATIENCE)
        ran = self._child.returncode in (0, 1)  # the findings of status 1 are in the report
        return "".join(self._said).strip() or ("" if ran else KILLED), ran
