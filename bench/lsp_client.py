"""A small blocking client of the Language Server Protocol, for the benchmarks."""

from __future__ import annotations

import json
import os
import queue
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlparse

Json = Any
TIMEOUT_SECONDS = 300
LANGUAGES = {".cl": "opencl", ".cu": "cuda-cpp", ".cuh": "cuda-cpp"}


class ServerError(Exception):
    """The server answered a request with an error."""


def path_of(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


class Client:
    """Starts a server on a folder and stops it on leaving a `with` block."""

    def __init__(
        self, command: Sequence[str], root: Path, folders: Sequence[Path] = (), options: Json = None
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self._messages: queue.Queue[Json] = queue.Queue()
        self._published: dict[str, Json] = {}
        self._versions: dict[str, int] = {}
        self._last_id = 0
        threading.Thread(target=self._read, daemon=True).start()
        initialized = self.request(
            "initialize",
            {
                "processId": None,
                "rootUri": root.as_uri(),
                "rootPath": str(root),
                "workspaceFolders": [
                    {"uri": folder.as_uri(), "name": folder.name} for folder in folders or [root]
                ],
                "initializationOptions": options,
                "capabilities": {
                    "textDocument": {
                        "publishDiagnostics": {"versionSupport": True},
                        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
                    }
                },
            },
        )
        self.capabilities: Json = initialized["capabilities"]
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while True:
            message = self._receive()
            if "method" not in message and message.get("id") == self._last_id:
                if "error" in message:
                    raise ServerError(message["error"]["message"])
                return message.get("result")

    def request_at(self, method: str, path: Path, line: int, column: int, **more: Json) -> Json:
        position = {"line": line, "character": column}
        return self.request(
            method, {"textDocument": {"uri": path.as_uri()}, "position": position, **more}
        )

    def open(self, path: Path, text: str | None = None) -> None:
        uri = path.as_uri()
        self._versions[uri] = 1
        self._published.pop(uri, None)
        language = LANGUAGES.get(path.suffix, "fortran")
        text = path.read_bytes().decode(errors="replace") if text is None else text
        self.notify(
            "textDocument/didOpen",
            {"textDocument": {"uri": uri, "languageId": language, "version": 1, "text": text}},
        )

    def close(self, path: Path) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def change(self, path: Path, changes: Sequence[Json]) -> None:
        uri = path.as_uri()
        self._versions[uri] += 1
        self._published.pop(uri, None)
        document = {"uri": uri, "version": self._versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def diagnostics(self, path: Path) -> list[Json]:
        """Waits for the diagnostics of the text last sent."""
        uri = path.as_uri()
        while uri not in self._published or self._published[uri].get("version") not in (
            None,
            self._versions[uri],
        ):
            self._receive()
        return list(self._published[uri]["diagnostics"])

    def resident_mib(self) -> float:
        kib = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])
        return int(kib) / 1024

    def stop_for_peak_mib(self) -> float:
        """Ends the server, and gives the most memory that it ever held."""
        self.process.kill()
        return os.wait4(self.process.pid, 0)[2].ru_maxrss / 1024

    def _send(self, message: dict[str, Json]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self) -> Json:
        message = self._messages.get(timeout=TIMEOUT_SECONDS)
        if message is None:
            raise ConnectionError("the server has exited")
        if message.get("method") == "textDocument/publishDiagnostics":
            self._published[message["params"]["uri"]] = message["params"]
        elif "method" in message and "id" in message:
            self._send({"id": message["id"], "result": None})
        return message

    def _read(self) -> None:
        output = self.process.stdout
        assert output
        length = 0
        while line := output.readline():
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self._messages.put(json.loads(output.read(length)))
        self._messages.put(None)
