"""Reads and writes ROOT files for the plugin IO, which starts this script with a socket as its standard input.

All that passes is buffers, each behind its length in 8 bytes. A request or an answer is one buffer of JSON, and columns
may follow. A column is the offsets of its lists, if it has lists, and then its values; text is offsets and then bytes.
"""

import dataclasses
import functools
import itertools
import json
import os
import re
import socket
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

_Message = dict[str, Any]
_Answer = tuple[_Message, list[Any]]

_OUTPUT_DESCRIPTOR = 3
_RECORD_NAME = "sluice"
_CHUNK_BYTES = 16 << 20
_NUMBERS = {"bool", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


class _Channel:
    def __init__(self) -> None:
        self._stream = socket.socket(fileno=0).makefile("rwb")

    def receive(self) -> bytes:
        head = self._stream.read(8)
        size = int.from_bytes(head, sys.byteorder)
        data = self._stream.read(size)
        if len(head) + len(data) < 8 + size:
            # Sluice has gone, and what is left of its output must not be made whole.
            os._exit(0)
        return data

    def send(self, buffers: list[Any]) -> None:
        for buffer in [memoryview(each) for each in buffers]:
            self._stream.write(buffer.nbytes.to_bytes(8, sys.byteorder))
            self._stream.write(buffer)
        self._stream.flush()


def _is_text(kind: Any) -> bool:
    return kind.parameter("__array__") in {"string", "bytestring"}


def _describe(name: str, kind: Any) -> _Message:
    """Return a column's description, from the Awkward type of one entry."""
    depth = 0
    inner = kind
    while hasattr(inner, "content") and not _is_text(inner):
        depth += not isinstance(inner, ak.types.OptionType)
        inner = inner.content
    cell = "text" if _is_text(inner) else getattr(inner, "primitive", "")
    unreadable = "" if depth < 2 and cell in {"text", *_NUMBERS} else f"the type {kind}"
    return {"name": name, "type": cell, "is_list": depth == 1, "is_auxiliary": False, "unreadable": unreadable}


def _tree_columns(tree: Any) -> Iterator[tuple[Any, _Message]]:
    branches = [branch for branch in tree.itervalues(recursive=True) if len(branch.branches) == 0]
    counters = {branch.count_branch.name for branch in branches if branch.count_branch is not None}
    for branch in branches:
        try:
            column = _describe(branch.name, branch.interpretation.awkward_form(tree.file).type)
        except Exception:  # uproot has many ways to say that it cannot interpret a class
            column = _describe(branch.name, ak.types.UnknownType()) | {"unreadable": f"the type {branch.typename}"}
        yield branch, column | {"is_auxiliary": branch.name in counters}


def _ntuple_columns(ntuple: Any, kind: Any, names: tuple[str, ...] = ()) -> Iterator[tuple[Any, _Message]]:
    inner = kind
    while hasattr(inner, "content") and not isinstance(inner, ak.types.RecordType):
        inner = inner.content
    if not isinstance(inner, ak.types.RecordType):
        field = ntuple[".".join(names)]
        yield field, _describe(".".join(names), field.array(entry_stop=0).type.content)
        return
    for name, member in zip(inner.fields or [], inner.contents, strict=False):
        yield from _ntuple_columns(ntuple, member, (*names, name))


@dataclasses.dataclass(frozen=True)
class _Input:
    summary: _Message
    fields: list[Any]


def _choose_tree(file: Any, tree: str) -> tuple[str, str]:
    classes = file.classnames(cycle=False)
    trees = [name for name, kind in classes.items() if kind in {"TTree", "TNtuple", "TNtupleD"} or "RNTuple" in kind]
    if tree:
        chosen = [name for name in trees if name == tree]
    else:
        chosen = trees if len(trees) == 1 else [name for name in trees if name.lower() == "events"]
    if not trees:
        raise ValueError("it has no TTree and no RNTuple")
    if len(chosen) != 1:
        raise ValueError(f"set source.tree to one of its trees: {', '.join(map(repr, trees))}")
    return chosen[0], "RNTuple" if "RNTuple" in classes[chosen[0]] else "TTree"


@functools.lru_cache(maxsize=16)
def _open(path: Path, tree: str, size: int, _changed: int) -> _Input:
    # As an open file, since uproot finds a protocol or an object in a name with a colon.
    file = uproot.open(path.open("rb"), array_cache=None)
    if size < file.file.fEND:
        raise ValueError(f"it is cut short: it has {size} of {file.file.fEND} bytes")
    name, kind = _choose_tree(file, tree)
    table = file[name]
    step = max(1, table.num_entries * _CHUNK_BYTES // size)
    if kind == "TTree":
        columns = list(_tree_columns(table))
        borders = list(range(0, table.num_entries, step))
    else:
        columns = list(_ntuple_columns(table, table.to_akform()[0].type))
        # A cluster is unpacked whole, however little of it is asked for.
        starts = [cluster.num_first_entry for cluster in table.cluster_summaries if cluster.num_entries > 0]
        borders = [next(group) for _, group in itertools.groupby(starts, lambda start: start // step)]
    has_record = file.classnames(cycle=False).get(_RECORD_NAME) == "TObjString"
    summary = {
        "class": kind,
        "tree": name,
        "columns": [column for _, column in columns],
        "borders": [int(entry) for entry in (*borders, table.num_entries)],
        "record": str(file[_RECORD_NAME]) if has_record else "",
    }
    return _Input(summary, [field for field, _ in columns])


def _input(request: _Message) -> _Input:
    path = Path(os.fsdecode(bytes(request["in"]["path"])))
    status = path.stat()
    return _open(path, request["in"]["tree"], status.st_size, status.st_mtime_ns)


def _offsets(lists: Any) -> Any:
    return np.concatenate([[0], np.cumsum(ak.to_numpy(ak.num(lists)))]).astype(np.int64)


def _pack(array: Any, column: _Message) -> tuple[int | None, list[Any]]:
    """Return the first row with a null, and the column's buffers."""
    buffers = []
    nulls = list(np.flatnonzero(ak.is_none(array))[:1])
    if column["is_list"]:
        array = ak.fill_none(array, [], axis=0)
        buffers.append(_offsets(array))
        array = ak.flatten(array)
        nulls += list(np.searchsorted(buffers[0], np.flatnonzero(ak.is_none(array))[:1], side="right") - 1)
    if column["type"] == "text":
        texts = [
            text.encode(errors="surrogateescape") if isinstance(text, str) else text or b"" for text in array.tolist()
        ]
        buffers += [np.cumsum([0, *map(len, texts)], dtype=np.int64), b"".join(texts)]
    else:
        buffers.append(np.ascontiguousarray(np.ma.filled(ak.to_numpy(array), 0), column["type"]))
    return int(min(nulls)) if nulls else None, buffers


def _read(request: _Message) -> _Answer:
    file = _input(request)
    start, stop = request["entries"]
    packed = [
        _pack(file.fields[place].array(entry_start=start, entry_stop=stop), file.summary["columns"][place])
        for place in request["columns"]
    ]
    return {"first_null_rows": [null for null, _ in packed]}, [part for _, parts in packed for part in parts]


def _unpack(channel: _Channel, column: _Message) -> Any:
    offsets = ak.index.Index64(np.frombuffer(channel.receive(), np.int64)) if column["is_list"] else None
    if column["type"] == "text":
        starts = ak.index.Index64(np.frombuffer(channel.receive(), np.int64))
        characters = ak.contents.NumpyArray(
            np.frombuffer(channel.receive(), np.uint8), parameters={"__array__": "char"}
        )
        cells = ak.contents.ListOffsetArray(starts, characters, parameters={"__array__": "string"})
    else:
        cells = ak.contents.NumpyArray(np.frombuffer(channel.receive(), column["type"]))
    return ak.Array(cells if offsets is None else ak.contents.ListOffsetArray(offsets, cells))


class _Output:
    def __init__(self, request: _Message) -> None:
        self._columns = request["columns"]
        types = {}
        for column in self._columns:
            name, is_text = column["name"], column["type"] == "text"
            # ROOT reads a meaning into brackets, slashes, colons and dots.
            if not re.fullmatch(r"\w+", name, re.ASCII):
                raise ValueError(f"column {name!r} needs a name of letters, digits and _ in a ROOT file; rename it")
            if is_text and column["is_list"] and request["class"] == "TTree":
                raise ValueError(f"column {name!r} is text, and a TTree takes no lists of that; write an RNTuple")
            types[name] = ("var * " if column["is_list"] else "") + ("string" if is_text else column["type"])
        self._stream = os.fdopen(_OUTPUT_DESCRIPTOR, "r+b")
        # Caches tell files apart by their UUIDs. uproot's own kind would hold the address of the host's network card.
        self._file = uproot.recreate(self._stream, uuid_function=uuid.uuid4)
        if request["class"] == "TTree":
            counter = next(name for size in itertools.count() if (name := "n_rows" + "_" * size) not in types)
            self._table = self._file.mktree(request["tree"], types, counter_name=lambda _: counter)
        else:
            self._table = self._file.mkrntuple(request["tree"], types)

    def write(self, channel: _Channel) -> None:
        self._table.extend({column["name"]: _unpack(channel, column) for column in self._columns})

    def finish(self, record: str) -> None:
        if record:
            self._file[_RECORD_NAME] = record
        self._stream.flush()
        self._file.close()


def _serve() -> None:
    channel = _Channel()
    outputs: list[_Output] = []

    def answer(request: _Message) -> _Answer:
        match request["do"]:
            case "open":
                return _input(request).summary, []
            case "read":
                return _read(request)
            case "create":
                outputs.append(_Output(request))
            case "write":
                outputs[0].write(channel)
            case _:
                outputs[0].finish(request["record"])
        return {}, []

    while True:
        request = json.loads(channel.receive())
        try:
            message, buffers = answer(request)
        except Exception as error:  # whatever a damaged file makes uproot raise is the job's failure
            cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or repr(error)
            message, buffers = {"error": cause.encode(errors="replace").decode()}, []
        channel.send([json.dumps(message).encode(), *buffers])


if __name__ == "__main__":
    _serve()
