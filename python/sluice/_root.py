"""Serves ROOT files to the plugin IO, which starts this script with a socket as its standard input.

All that passes is buffers, each behind its length in 8 bytes. A request or an answer is one buffer of JSON, and then as
many more as its key `buffers` says.
"""

import json
import os
import socket
import sys
import types
from pathlib import Path
from typing import Any

_Message = tuple[dict[str, Any], list[Any]]


class _Channel:
    def __init__(self) -> None:
        self._stream = socket.socket(fileno=0).makefile("rwb")

    def receive(self) -> _Message:
        request = json.loads(self._receive_buffer())
        return request, [self._receive_buffer() for _ in range(request["buffers"])]

    def send(self, answer: dict[str, Any], buffers: list[Any]) -> None:
        text = json.dumps(answer | {"buffers": len(buffers)}).encode()
        for buffer in [memoryview(each) for each in (text, *buffers)]:
            self._stream.write(buffer.nbytes.to_bytes(8, sys.byteorder))
            self._stream.write(buffer)
        self._stream.flush()

    def _receive_buffer(self) -> bytes:
        head = self._stream.read(8)
        size = int.from_bytes(head, sys.byteorder)
        data = self._stream.read(size)
        if len(head) + len(data) < 8 + size:
            # Sluice has gone, and what is left of its output must not be made whole.
            os._exit(0)
        return data


def _answer(request: dict[str, Any], buffers: list[Any]) -> _Message:
    if "in" in request:
        from sluice import _root_input

        return _root_input.answer(request)
    from sluice import _root_output

    return _root_output.answer(request, buffers), []


def _serve() -> None:
    # Stands for the package, whose __init__ would load the whole framework.
    package = sys.modules["sluice"] = types.ModuleType("sluice")
    package.__path__ = [str(Path(__file__).parent)]
    # NumPy would start a thread for each core, and nothing here multiplies matrices.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    channel = _Channel()
    while True:
        try:
            answer, buffers = _answer(*channel.receive())
        except Exception as error:  # whatever a damaged file makes uproot raise is the job's failure
            cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or repr(error)
            answer, buffers = {"error": cause.encode(errors="replace").decode()}, []
        channel.send(answer, buffers)


if __name__ == "__main__":
    _serve()
