"""The host client, behind a loopback socket that pyserial can open like any board's port."""

import select
import socket
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

_POLL_S = 0.05


class HostBoard:
    """Passes lines both ways. Like a UART's, those that nobody listens to are lost."""

    url: str
    flash: Path

    def __init__(
        self, client: Path, options: Sequence[str] = (), launcher: Sequence[str] = ()
    ) -> None:
        self._launcher = launcher
        self._client = client
        self._options = options
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: socket.socket | None = None
        self._closing = threading.Event()
        self._power_lock = threading.Lock()

    def __enter__(self) -> Self:
        self._flash = tempfile.TemporaryDirectory(prefix="coapjoule-flash-")
        self.flash = Path(self._flash.name)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, name="board link", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._thread.join()
        self.power(False)
        self._listener.close()
        self._flash.cleanup()

    def power(self, on: bool) -> None:
        """The client ends when its input closes, so not even a killed rig leaves it behind."""
        with self._power_lock:
            if on and self._process is None:
                self._process = subprocess.Popen(
                    [*self._launcher, self._client, "--state", self.flash, *self._options],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                )
                self._reader = threading.Thread(
                    target=self._listen, args=[self._process], name="board output", daemon=True
                )
                self._reader.start()
            elif not on and self._process is not None:
                process, self._process = self._process, None
                process.kill()
                self._reader.join()
                with suppress(OSError), process:
                    pass  # Leaving closes its pipes.

    def from_rig(self, line: bytes) -> None:
        if (process := self._process) and process.stdin:
            with suppress(OSError, ValueError):
                process.stdin.write(line)
                process.stdin.flush()

    def from_client(self, line: bytes) -> None:
        self.to_rig(line)

    def to_rig(self, data: bytes) -> None:
        if connection := self._connection:
            with suppress(OSError):
                connection.sendall(data)

    def unplug(self) -> None:
        if connection := self._connection:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        for line in process.stdout or ():
            self.from_client(line)
        if process is self._process:
            self.to_rig(b"the client exited with status %d\n" % process.wait())
            self.unplug()

    def _readable(self, source: socket.socket) -> bool:
        while not self._closing.is_set():
            if select.select([source], [], [], _POLL_S)[0]:
                return True
        return False

    def _serve(self) -> None:
        while self._readable(self._listener):
            connection, _ = self._listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._connection = connection
            self._replace_dead_client()
            with connection, suppress(OSError):
                unfinished = b""
                while self._readable(connection) and (data := connection.recv(65536)):
                    *whole, unfinished = (unfinished + data).split(b"\n")
                    for line in whole:
                        self.from_rig(line + b"\n")
            self._connection = None

    def _replace_dead_client(self) -> None:
        """A board restarts by itself after a crash."""
        if (process := self._process) and process.poll() is not None:
            self.power(False)
            self.power(True)
