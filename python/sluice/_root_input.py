"""Answers the plugin's requests about the ROOT files that it reads."""

import dataclasses
import functools
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from sluice._root_columns import RECORD_NAME, printable
from sluice._root_ntuple import NTuple
from sluice._root_tree import Tree

_BLOCK_HEADER_BYTES = 9
_decompress_in_uproot = uproot.compression.decompress


def _decompress(chunk: Any, cursor: Any, context: Any, stored: int, size: int, block_info: Any = None) -> Any:
    """Add the compression of ROOT's first versions, which is deflate without a header, to those that uproot knows."""
    if cursor.bytes(chunk, 2, context, move=False).tobytes() != b"CS":
        return _decompress_in_uproot(chunk, cursor, context, stored, size, block_info)
    data = b""
    while len(data) < size:
        header = cursor.bytes(chunk, _BLOCK_HEADER_BYTES, context).tobytes()
        block = cursor.bytes(chunk, int.from_bytes(header[3:6], "little"), context)
        data += zlib.decompress(block, -zlib.MAX_WBITS)
    return uproot.source.chunk.Chunk.wrap(chunk.source, np.frombuffer(data, np.uint8))


# uproot keeps its hooks as attributes of the function.
uproot.compression.decompress = functools.wraps(_decompress_in_uproot)(_decompress)


@dataclasses.dataclass(frozen=True)
class _Input:
    name: str
    table: Tree | NTuple
    record: str


def _open_file(path: Path) -> Any:
    # As an open file, since uproot finds a protocol or an object in a name with a colon.
    file = uproot.open(path.open("rb"), array_cache=None)
    if (size := path.stat().st_size) < file.file.fEND:
        raise ValueError(f"it is cut short: it has {size} of {file.file.fEND} bytes")
    return file


def _trees(file: Any) -> list[str]:
    names = [name for name in file.keys(cycle=False) if _is_table(file.classname_of(name))]
    return list(dict.fromkeys(names))


def _is_table(root_class: str) -> bool:
    return root_class in {"TTree", "TNtuple", "TNtupleD"} or root_class.endswith("::RNTuple")


def _choose_tree(file: Any, tree: str) -> str:
    trees = _trees(file)
    if not trees:
        raise ValueError("it has no TTree and no RNTuple")
    if tree:
        # An earlier cycle is named like Events;1.
        chosen = [tree] if tree.partition(";")[0] in trees and tree in file else []
    else:
        chosen = trees if len(trees) == 1 else [name for name in trees if name.lower() == "events"]
    if len(chosen) != 1:
        raise ValueError(f"set source.tree to one of its trees: {', '.join(map(repr, trees))}")
    return chosen[0]


@functools.lru_cache(maxsize=16)
def _open(path: Path, tree: str, _stamp: str) -> _Input:
    file = _open_file(path)
    name = _choose_tree(file, tree)
    table = NTuple(file[name]) if "RNTuple" in file.classname_of(name) else Tree(file[name])
    has_record = RECORD_NAME in file and file.classname_of(RECORD_NAME) == "TObjString"
    return _Input(name, table, str(file[RECORD_NAME]) if has_record else "")


def _summary(opened: _Input, stamp: str) -> dict[str, Any]:
    table = opened.table
    return {
        "class": table.root_class,
        "tree": printable(opened.name),
        "record": printable(opened.record),
        "stamp": stamp,
        "columns": [column.summary() for column in table.columns],
        "borders": table.borders,
        "clusters": table.clusters if isinstance(table, NTuple) else [],
    }


def _read(table: Tree | NTuple, places: list[int], start: int, stop: int) -> Any:
    from sluice import _root_arrow

    arrays: dict[int, Any] = {}
    parts = []
    for column in (table.columns[place] for place in places):
        assert column.kind is not None
        if id(column.source) not in arrays:
            try:
                arrays[id(column.source)] = table.read(column.source, start, stop)
            except Exception as error:
                raise ValueError(f"column {column.name!r}: {str(error).strip() or repr(error)}") from error
        parts.append((column.select(arrays[id(column.source)]).layout, column.kind))
    return _root_arrow.to_stream(parts)


def answer(request: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    try:
        return _answer(request)
    except (ImportError, OSError, ValueError):
        raise
    except Exception as error:  # uproot's own words, which mean little to a user
        raise ValueError(f"uproot cannot read it, so it may be damaged: {str(error).strip() or repr(error)}") from error


def _answer(request: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    path = Path(os.fsdecode(bytes(request["in"]["path"])))
    if request["do"] == "list":
        return {"trees": list(map(printable, _trees(_open_file(path))))}, []
    status = path.stat()
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    if request["in"].get("stamp", stamp) != stamp:
        raise ValueError("it has changed while it was being read")
    opened = _open(path, request["in"]["tree"], stamp)
    if request["do"] == "open":
        return _summary(opened, stamp), []
    if request["do"] == "locate":
        found = map(opened.table.locate, request["sources"])
        return {}, [part for rows, embedded in found for part in (np.array(rows, np.int64).tobytes(), embedded)]
    return {}, [_read(opened.table, request["columns"], *request["entries"])]
