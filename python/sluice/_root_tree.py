"""Finds a TTree's columns, its chunks and its baskets."""

import math
import re
import struct
from collections.abc import Iterator
from typing import Any

import awkward as ak
import numpy as np
import uproot

from sluice import _root_columns as columns
from sluice import _root_strings
from sluice._root_columns import Column, Kind

_PAIR_MEMBERS = {"0": "first", "1": "second"}
_KEY = struct.Struct(">i2xi4xhiix")  # the parts of a basket's key that the plugin reads


class Tree:
    root_class = "TTree"

    def __init__(self, tree: Any) -> None:
        paths = list(_walk(tree, []))
        self._branches = [branch for branch, _ in paths if len(branch.branches) == 0]
        longest = max((branch.num_entries for branch in self._branches), default=tree.num_entries)
        # A tree whose branches were filled one by one has counted no entries.
        self._entries = int(tree.num_entries or longest)
        if not 0 <= self._entries <= longest:
            raise ValueError(f"it is damaged: the tree has {self._entries} entries, and its branches {longest}")
        self._numbers = {id(branch): number for number, branch in enumerate(self._branches)}
        self._owners = {id(leaf): (branch, path) for branch, path in paths for leaf in branch.member("fLeaves")}
        self.columns: list[Column] = []
        self._taken: set[str] = set()
        for branch, path in paths:
            if len(branch.branches) == 0:
                self._add(branch, path)
        self._name_counters()
        self.borders = _borders(self._branches, self._entries)

    def locate(self, number: int) -> tuple[list[Any], bytes]:
        """Return a row of the plugin's `Extent` for each basket of a branch, and the baskets that the tree embeds."""
        branch = self._branches[number]
        starts = branch.entry_offsets
        stored = branch.num_baskets - len(branch.embedded_baskets)
        places = branch.member("fBasketSeek")[:stored].tolist()
        sizes = branch.member("fBasketBytes")[:stored].tolist()
        embedded = b""
        for basket in map(_as_stored, branch.embedded_baskets):
            places.append(len(embedded))
            sizes.append(len(basket))
            embedded += basket
        rows = [
            (0, starts[i], starts[i + 1] - starts[i], places[i], sizes[i], i >= stored, 0) for i in range(len(sizes))
        ]
        return [row for row in rows if row[2] != 0], embedded

    def read(self, branch: Any, start: int, stop: int) -> Any:
        array = _read_entries(branch, start, stop)
        return ak.pad_none(array, stop - start, axis=0) if branch.num_entries < self._entries else array

    def _add(self, branch: Any, path: str) -> None:
        try:
            found = list(self._direct_columns(branch, path)) or self._other_columns(branch, path)
        except Exception:  # uproot has many ways to say that it cannot interpret a class
            found = [Column(path, branch, None)]
        for column in found:
            column.name = columns.unused(column.name, self._taken)
            self._taken.add(column.name)
            if column.kind is None:
                column.unreadable = f"the type {_type_name(branch)}"
            elif branch.num_entries < self._entries:
                column.kind["nullable"] = True
        self.columns += found

    def _direct_columns(self, branch: Any, path: str) -> Iterator[Column]:
        stored = branch.interpretation
        is_jagged = type(stored) is uproot.AsJagged
        item = stored.content if is_jagged else stored
        if type(item) is not uproot.AsDtype or branch.num_entries < self._entries or _has_object_bits(branch):
            return
        whole = item.from_dtype
        parts = (
            {f"{path}.{name}": whole.fields[name][:2] for name in whole.names} if whole.names else {path: (whole, 0)}
        )
        if any(part.base.name not in columns.NUMBERS or part.base.str[0] == "<" for part, _ in parts.values()):
            return
        for name, (part, offset) in parts.items():
            kind: Kind = {"type": part.base.name}
            for size in reversed(part.shape):
                kind = {"type": "array", "size": size, "of": kind}
            direct = {"source": self._numbers[id(branch)], "stride": whole.itemsize, "offset": offset}
            direct["header"] = stored.header_bytes if is_jagged else 0
            yield Column(name, branch, {"type": "list", "of": kind} if is_jagged else kind, direct=direct)

    def _other_columns(self, branch: Any, path: str) -> list[Column]:
        form = _root_strings.interpretation_of(branch).awkward_form(branch.file)
        found = []
        for members, leaf in columns.leaves(form):
            name = ".".join([path, *(_PAIR_MEMBERS.get(member, member) for member in members)])
            found.append(Column(name, branch, columns.kind_of(leaf), members))
            if members and columns.is_list(leaf):
                found[-1].counter = _collection_of(form, path, members)
        # Only reading shows whether uproot knows how a class was written, and whether text is UTF-8.
        is_doubtful = any(column.members or columns.texts_in(column.kind) for column in found)
        if (is_doubtful or _has_object_bits(branch)) and _starts_intact(branch):
            share = columns.PROBED_BYTES / max(1, branch.member("fTotBytes"))
            sample = _read_entries(branch, 0, math.ceil(branch.num_entries * min(1, share)))
            ak.validity_error(sample, exception=True)
            for column in found:
                columns.settle_text(column, sample)
        return found

    def _name_counters(self) -> None:
        by_source = {(id(column.source), column.name): place for place, column in enumerate(self.columns)}
        for column in self.columns:
            if column.kind is None or column.kind["type"] != "list" or column.kind.get("nullable"):
                column.counter = ""
                continue
            owner, path = self._owners.get(id(column.source.count_leaf), (None, ""))
            place = by_source.get((id(owner), path))
            if place is not None:
                column.counter = path
                if column.direct and self.columns[place].direct:
                    column.direct["counter"] = place
            elif owner is not None and len(owner.branches) > 0:
                if not _has_object_bits(column.source):
                    column.counter = self._counter_of(path)
            elif column.counter:
                column.counter = self._counter_of(column.counter)

    def _counter_of(self, collection: str) -> str:
        return columns.unused(f"n{collection}", self._taken)


def _walk(parent: Any, ancestors: list[tuple[str, str]]) -> Iterator[tuple[Any, str]]:
    """Yield every branch with its path. A branch's own name may repeat the name of any branch above it."""
    for branch in parent.branches:
        name = re.sub(r"(\[\w*\])+$", "", branch.name).rstrip(".") or branch.name
        repeated = (path + name[len(own) :] for own, path in reversed(ancestors) if name.startswith(f"{own}."))
        path = next(repeated, f"{ancestors[-1][1]}.{name}" if ancestors else name)
        yield branch, path
        yield from _walk(branch, [*ancestors, (name, path)])


def _read_entries(branch: Any, start: int, stop: int) -> Any:
    if _root_strings.is_c_string(branch):
        return _root_strings.read_c_strings(branch, start, stop)
    return branch.array(_root_strings.interpretation_of(branch), entry_start=start, entry_stop=stop)


def _has_object_bits(branch: Any) -> bool:
    """The bits of a TObject have no fixed size: two more bytes follow if something refers to it."""
    return str(branch.name).rpartition(".")[2] == "fBits"


def _starts_intact(branch: Any) -> bool:
    """Damage must fail the job that reads the branch, and not pass for a class that uproot cannot read."""
    try:
        branch.basket(0)
    except Exception:
        return False
    return True


def _collection_of(form: Any, path: str, members: tuple[str, ...]) -> str:
    """Return the path of the list of records that has this member, if there is one."""
    for member in members:
        if not form.is_record:
            return path
        form, path = form.content(member), f"{path}.{_PAIR_MEMBERS.get(member, member)}"
    return ""


def _type_name(branch: Any) -> str:
    try:
        return str(branch.typename)
    except Exception:  # it needs the interpretation that has failed
        return str(branch.member("fClassName", none_if_missing=True) or "of this branch")


def _as_stored(basket: Any) -> bytes:
    data: bytes = basket.data.tobytes()
    last = _KEY.size + len(data)
    if basket.byte_offsets is not None:
        data += np.append(len(basket.byte_offsets), basket.byte_offsets + _KEY.size).astype(">i4").tobytes()
    return _KEY.pack(_KEY.size + len(data), len(data), _KEY.size, basket.num_entries, last) + data


def _borders(branches: list[Any], entries: int) -> list[int]:
    """Choose the borders of chunks among those of the baskets, so that few bytes are decompressed twice."""
    if entries == 0 or not branches:
        return sorted({0, entries})
    spans = []
    for branch in branches:
        starts = branch.member("fBasketEntry")[: max(0, branch.member("fWriteBasket")) + 1].astype(np.int64)
        sizes = branch.member("fBasketBytes")[: max(0, len(starts) - 1)]
        spans.append(np.stack([starts[: len(sizes)], starts[1 : len(sizes) + 1], sizes]))
    firsts, lasts, sizes = np.concatenate(spans, axis=1)
    places = np.unique(np.concatenate([[0, entries], firsts, lasts]))
    # The bytes of the baskets that a border would cut.
    opened = np.bincount(np.searchsorted(places, firsts) + 1, sizes, len(places) + 1)
    cut = np.cumsum(opened - np.bincount(np.searchsorted(places, lasts), sizes, len(places) + 1))
    unpacked = max(1, sum(branch.member("fTotBytes") for branch in branches))
    step = max(1, min(columns.CHUNK_ENTRIES, entries * columns.CHUNK_BYTES // unpacked))
    stored_per_entry = sizes.sum() / entries
    borders = [0]
    while entries - borders[-1] > step:
        start = borders[-1]
        low, high = np.searchsorted(places, [start + step // 2, start + step], side="right")
        # The last of the cheapest within the step, or else the first beyond that cuts less than half a chunk's bytes.
        place = high - 1 - np.argmin(cut[low:high][::-1]) if low < high else high
        while places[place] < entries and cut[place] > (places[place] - start) * stored_per_entry / 2:
            place += 1
        borders.append(min(entries, int(places[place])))
    return borders if borders[-1] == entries else [*borders, entries]
