"""A server's process, directed by lines on its standard input."""

import json
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from coapjoule_rig.servers.service import ServerError

REPLY_LIMIT_S = 120
_LAST_WORDS_S = 2


class ServerProcess:
    """It must end when its standard input closes, so that a killed rig leaves nothing behind."""

    def __init__(self, command: Sequence[str]) -> None:
        self.popen = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._replies: queue.Queue[str] = queue.Queue()
        self._log: deque[str] = deque(maxlen=20)
        self._readers = [
            _read_lines(self.popen.stdout, self._replies.put),
            _read_lines(self.popen.stderr, self._log.append),
        ]

    def stop(self) -> None:
        self.popen.kill()
        self.popen.wait()
        for reader in self._readers:
            reader.join()
        with suppress(OSError), self.popen:
            pass  # Leaving closes its pipes.

    def exchange(self, line: str, reply_start: str) -> str:
        """Other output, such as the JVM's own warnings, is only kept for an error message."""
        assert self.popen.stdin is not None
        try:
            self.popen.stdin.write(line)
            self.popen.stdin.flush()
            while reply := self._replies.get(timeout=REPLY_LIMIT_S):
                if reply.startswith(reply_start):
                    return reply
                self._log.append(reply)
        except OSError:
            pass
        except queue.Empty:
            raise ServerError(f"the server was silent for {REPLY_LIMIT_S} s") from None
        status = self.popen.wait()
        for reader in self._readers:  # Its last words may not have been read yet.
            reader.join(_LAST_WORDS_S)
        last_words = "".join(self._log).strip().splitlines()[-1:]
        raise ServerError(": ".join([f"the server exited with status {status}", *last_words]))

    def ask(self, command: str, **fields: object) -> dict[str, Any]:
        """For a server that speaks JSON."""
        line = json.dumps({"command": command, **fields}) + "\n"
        reply: dict[str, Any] = json.loads(self.exchange(line, "{"))
        if not reply.pop("ok"):
            raise ServerError(f"the server cannot {command}: {reply['error']}")
        return reply


def _read_lines(stream: Iterable[str] | None, take: Callable[[str], None]) -> threading.Thread:
    """Passes on each line, then an empty one at the end of the stream."""

    def read() -> None:
        for line in stream or ():
            take(line)
        take("")

    thread = threading.Thread(target=read, name="server output", daemon=True)
    thread.start()
    return thread
