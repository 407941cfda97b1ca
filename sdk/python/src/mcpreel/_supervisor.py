"""The other side of --supervisor.

A client starts its servers as it likes, and may not wait for them, so only their
connections tell a test that they exist and have ended.
"""

import contextlib
import socket
import threading
import time
from dataclasses import dataclass
from typing import Any

from ._binary import KILLED, PATIENCE, parse_lines


@dataclass(frozen=True)
class Ending:
    """How one process of a server ended."""

    server: str
    error: str
    # The recorded calls that this process did not get: their messages, by fingerprint.
    unused: dict[str, str]


class _Connection(threading.Thread):
    def __init__(self, peer: socket.socket) -> None:
        super().__init__(daemon=True)
        self.peer, self.said = peer, b""
        self.start()

    def run(self) -> None:
        with self.peer, contextlib.suppress(OSError):  # it then lacks its last line
            while more := self.peer.recv(65536):
                self.said += more


class Supervisor:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(None)
        self._connections: list[_Connection] = []
        self._closing = False
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with self._listener:
            while not self._closing:
                peer = self._listener.accept()[0]
                peer.settimeout(None)
                self._connections.append(_Connection(peer))

    def _catch_up(self) -> None:
        """Connections are accepted in order, so none is still waiting once ours has been closed."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as own:
            own.shutdown(socket.SHUT_WR)
            own.recv(1)

    def end_all(self) -> list[Ending]:
        """Ends every process that has started so far, and waits for each."""
        self._catch_up()
        connections = [self._connections.pop(0) for _ in range(len(self._connections))]
        for connection in connections:
            with contextlib.suppress(OSError):  # it has ended by itself
                connection.peer.shutdown(socket.SHUT_WR)
        deadline, endings = time.monotonic() + PATIENCE, []
        for connection in connections:
            connection.join(deadline - time.monotonic())
            if lines := parse_lines(connection.said):
                last: dict[str, Any] = lines[1] if len(lines) > 1 else {"error": KILLED}
                unused = {found["fingerprint"]: found["message"] for found in last.get("unused", [])}
                endings.append(Ending(lines[0]["server"], last.get("error", ""), unused))
        return endings

    def close(self) -> None:
        self._closing = True
        with contextlib.suppress(OSError):  # it may have seen the flag already
            self._catch_up()
