"""Serialises the TTree object that describes baskets which are in the file already.

The layouts are those of TTree version 20, TBranch 13 and TLeaf 2.
"""

import contextlib
import math
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

# For each type, its letter in a leaf list. A small letter is the unsigned kind of the capital's class.
_LETTERS = {"bool": "O", "float32": "F", "float64": "D", "text": "C"}
_LETTERS |= {"int8": "B", "int16": "S", "int32": "I", "int64": "L"}
_LETTERS |= {"uint8": "b", "uint16": "s", "uint32": "i", "uint64": "l"}
# For each class of leaf, the format of its minimum and maximum.
_RANGES = {"O": "?", "F": "f", "D": "d", "C": "i", "B": "b", "S": "h", "I": "i", "L": "q"}

_BYTE_COUNT_MARK = 0x40000000
_NEW_CLASS_TAG = 0xFFFFFFFF
_REFERENCE_OFFSET = 2
_TOBJECT = struct.pack(">HII", 1, 0, 0x03000000)
_NO_IO_FEATURES = struct.pack(">IHIB", _BYTE_COUNT_MARK | 7, 0, 0x1AA12F10, 0)
_ZLIB_LEVEL_1 = 101
_NO_LIMIT = 10**12


class _Buffer:
    def __init__(self, key_bytes: int) -> None:
        self.data = bytearray()
        self._key_bytes = key_bytes

    def put(self, layout: str, *values: Any) -> None:
        self.data += struct.pack(f">{layout}", *values)

    def put_text(self, text: str) -> None:
        data = text.encode()
        self.data += (bytes([len(data)]) if len(data) < 255 else struct.pack(">BI", 255, len(data))) + data

    def put_array(self, values: Any, dtype: str, size: int) -> None:
        self.data += b"\x01" + np.asarray(values, dtype).tobytes().ljust(size * np.dtype(dtype).itemsize, b"\0")

    def put_name(self, name: str, title: str) -> None:
        with self.version(1):
            self.data += _TOBJECT
            self.put_text(name)
            self.put_text(title)

    def put_fill_style(self) -> None:
        with self.version(2):
            self.put("hh", 0, 1001)

    @contextlib.contextmanager
    def version(self, number: int) -> Iterator[None]:
        with self._counted(struct.pack(">H", number)):
            yield

    @contextlib.contextmanager
    def new_object(self, root_class: str, version: int) -> Iterator[int]:
        """Yield the number by which later objects refer to this one."""
        reference = self._key_bytes + len(self.data) + _REFERENCE_OFFSET
        with self._counted(struct.pack(">I", _NEW_CLASS_TAG) + root_class.encode() + b"\0"), self.version(version):
            yield reference

    @contextlib.contextmanager
    def objects(self, count: int) -> Iterator[None]:
        with self.version(3):
            self.data += _TOBJECT
            self.put("xii", count, 0)
            yield

    def put_references(self, references: list[int]) -> None:
        with self.objects(len(references)):
            self.put(f"{len(references)}I", *references)

    @contextlib.contextmanager
    def _counted(self, head: bytes) -> Iterator[None]:
        start = len(self.data)
        self.data += bytes(4) + head
        yield
        struct.pack_into(">I", self.data, start, _BYTE_COUNT_MARK | (len(self.data) - start - 4))


def leaf_class(branch: dict[str, Any]) -> str:
    return f"TLeaf{_LETTERS[branch['type']].upper()}"


def serialise(name: str, key_bytes: int, branches: list[dict[str, Any]], baskets: Any, borders: list[int]) -> bytes:
    """`baskets` has the place, the stored size and the full size of the basket of each group and branch.

    A counter comes before the branches that it counts.
    """
    out = _Buffer(key_bytes)
    stored, full = (int(baskets[:, :, part].sum()) for part in (1, 2))
    # Each group is a cluster, by which ROOT shares the entries among its threads.
    sizes = np.diff(borders)
    with out.version(20):
        out.put_name(name, "")
        with out.version(2):
            out.put("hhh", 602, 1, 1)  # TAttLine
        out.put_fill_style()
        with out.version(2):
            out.put("hhf", 1, 1, 1)  # TAttMarker
        out.put("qqqqq", borders[-1], full, stored, stored, stored)
        out.put("diiiiI", 1, 0, 25, 0, 1000, len(sizes))  # fWeight to fNClusterRange
        out.put("qqqqqq", _NO_LIMIT, _NO_LIMIT, 0, -300_000_000, sizes.max(initial=1), 1_000_000)  # to fEstimate
        out.put_array(np.array(borders[1:]) - 1, ">i8", len(sizes))
        out.put_array(sizes, ">i8", len(sizes))
        out.data += _NO_IO_FEATURES
        leaves: dict[str, int] = {}
        with out.objects(len(branches)):
            for place, branch in enumerate(branches):
                leaves[branch["name"]] = _put_branch(out, branch, leaves, baskets[:, place], borders)
        out.put_references(list(leaves.values()))
        out.put("28x")  # no aliases, index, friends, user's objects or references
    return bytes(out.data)


def _put_branch(out: _Buffer, branch: dict[str, Any], leaves: dict[str, int], baskets: Any, borders: list[int]) -> int:
    letter = _LETTERS[branch["type"]]
    counter = [branch["counter"]] if branch["counter"] else []
    title = branch["name"] + "".join(f"[{size}]" for size in counter + branch["shape"])
    room = len(baskets) + 1
    with out.new_object("TBranch", 13):
        out.put_name(branch["name"], f"{title}/{letter}")
        out.put_fill_style()
        out.put("iiiiq", _ZLIB_LEVEL_1, 32000, 1000 if counter or letter == "C" else 0, len(baskets), borders[-1])
        out.data += _NO_IO_FEATURES
        out.put("iIiqqqq", 0, room, 0, borders[-1], 0, baskets[:, 2].sum(), baskets[:, 1].sum())
        out.put_references([])
        with out.objects(1), out.new_object(leaf_class(branch), 1) as leaf:
            limit = _RANGES[letter.upper()]
            with out.version(2):
                out.put_name(branch["name"], title)
                # ROOT sizes its buffer for a text by the leaf's length, and those for lists by the counter's maximum.
                length = branch["longest"] + 1 if letter == "C" else math.prod(branch["shape"])
                width = 1 if letter == "C" else struct.calcsize(limit)
                out.put(
                    "iii??I", length, width, 0, branch["is_counter"], letter.islower(), leaves.get(branch["counter"], 0)
                )
            out.put(limit * 2, 0, length if letter == "C" else branch["longest"])
        out.put_references([])
        out.put_array(baskets[:, 1], ">i4", room)
        out.put_array(borders, ">i8", room)
        out.put_array(baskets[:, 0], ">i8", room)
        out.put_text("")
    return leaf
