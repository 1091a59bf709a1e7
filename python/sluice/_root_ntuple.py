"""Finds an RNTuple's columns, its chunks and its pages."""

import collections
import os
import re
from typing import Any

from sluice import _root_columns as columns
from sluice._root_columns import Column

# The encodings that the plugin decodes, by the numbers that the format gives to the types of columns.
_ENCODINGS = {
    **dict.fromkeys([*range(0x0B), *range(0x0C, 0x10)], "plain"),
    **dict.fromkeys([0x12, 0x14, 0x16, 0x18, 0x19], "split"),
    **dict.fromkeys([0x11, 0x13, 0x15], "zigzag"),
    **dict.fromkeys([0x1A, 0x1B], "delta"),
}
_ANONYMOUS = re.compile(r"_collection\d+")
_PAGES_PER_CHUNK = 4  # so that at most a quarter of them is decompressed twice


class NTuple:
    root_class = "RNTuple"

    def __init__(self, ntuple: Any) -> None:
        self._ntuple = ntuple
        self.clusters = [0]
        for cluster in ntuple.cluster_summaries:
            self.clusters.append(self.clusters[-1] + int(cluster.num_entries))
        self._with_alternatives = {record.field_id for record in ntuple.column_records if record.repr_idx != 0}
        found = [pair for field in ntuple.fields for pair in self._columns_of(field)]
        shown = {_innermost_key(form) for column, form in found if not _ANONYMOUS.fullmatch(column.source.name)}
        found = [
            (column, form)
            for column, form in found
            if not (_ANONYMOUS.fullmatch(column.source.name) and _innermost_key(form) in shown)
        ]
        _name_counters(found)
        self.columns = [column for column, _ in found]
        self.borders = self._borders()
        for column in self.columns:
            if columns.texts_in(column.kind) and len(self.borders) > 1:
                columns.settle_text(column, self.read(column.source, 0, self.borders[1]))

    def locate(self, number: int) -> tuple[list[Any], bytes]:
        """Return a row of the plugin's `Extent` for each page of a column."""
        rows = []
        for cluster, lists in enumerate(self._ntuple.page_link_list):
            first = 0
            for page in lists[number].pages if number < len(lists) else []:
                place, size = page.locator.offset, page.locator.num_bytes
                if page.num_elements > 0:
                    rows.append((cluster, first, page.num_elements, place, size, False, page.has_checksum))
                first += page.num_elements
        return rows, b""

    def read(self, field: Any, start: int, stop: int) -> Any:
        return field.array(entry_start=start, entry_stop=stop)

    def _columns_of(self, field: Any) -> list[tuple[Column, Any]]:
        unreadable = f"the type {field.typename}"
        try:
            form = field.to_akform()[0].contents[0]
        except Exception:  # such as a class that is stored by its streamer
            return [(Column(field.name, field, None, unreadable=unreadable), None)]
        found = []
        for members, leaf in columns.leaves(form):
            name = ".".join([field.name, *(f"_{member}" if member.isdigit() else member for member in members)])
            kind = columns.kind_of(leaf)
            column = Column(name, field, kind, members, unreadable="" if kind else unreadable)
            column.direct = self._direct(leaf) if kind else None
            found.append((column, leaf))
        return found

    def _direct(self, form: Any) -> dict[str, Any] | None:
        parts = {}
        if _is_count(form):
            parts["index"] = self._stored(form)
            return parts if parts["index"] else None
        if columns.is_list(form):
            parts["index"], form = self._stored(form), form.content
        while form.is_regular and not form.is_numpy:
            form = form.content
        if not form.is_numpy or _is_count(form):
            return None
        parts["values"] = self._stored(form)
        return parts if all(parts.values()) else None

    def _stored(self, form: Any) -> dict[str, Any] | None:
        number = _column_number(form)
        record = self._ntuple.column_records[number]
        # A column that was added late, or changes its encoding between clusters, is left to uproot.
        if record.type not in _ENCODINGS or record.first_element_index or record.field_id in self._with_alternatives:
            return None
        return {"source": number, "bits": record.nbits, "encoding": _ENCODINGS[record.type]}

    def _borders(self) -> list[int]:
        entries = self.clusters[-1]
        records = self._ntuple.column_records
        page_lists = self._ntuple.page_link_list
        bits = [
            [
                record.nbits * sum(page.num_elements for page in listed.pages)
                for record, listed in zip(records, lists, strict=False)
            ]
            for lists in page_lists
        ]
        unpacked = max(1, sum(map(sum, bits)) // 8)
        step = max(1, min(columns.CHUNK_ENTRIES, entries * columns.CHUNK_BYTES // unpacked))
        # uproot decompresses a cluster whole, however little of it is asked for.
        may_divide = all(column.direct or not column.kind for column in self.columns)
        borders = [0]
        for cluster, lists in enumerate(page_lists):
            start, stop = self.clusters[cluster : cluster + 2]
            if borders[-1] < start and stop - borders[-1] > step:
                borders.append(start)
            # The number of pages of a typical column, where large columns count for more.
            pages = sum(size * len(listed.pages) for size, listed in zip(bits[cluster], lists, strict=False))
            pages //= max(1, sum(bits[cluster]))
            parts = min(-((start - stop) // step), pages // _PAGES_PER_CHUNK) if may_divide else 1
            borders += [start + (stop - start) * part // parts for part in range(1, parts)]
        return sorted({*borders, entries})


def _column_number(form: Any) -> int:
    return int(form.form_key.split("-")[1])


def _is_count(form: Any) -> bool:
    return form is not None and bool(form.is_numpy) and form.form_key.endswith("-cardinality")


def _innermost_key(form: Any) -> Any:
    while form is not None and columns.is_wrapper(form):
        form = form.content
    return getattr(form, "form_key", None)


def _name_counters(found: list[tuple[Column, Any]]) -> None:
    """Give one counter to the lists that share a column of offsets."""
    counters = {_column_number(form): column.name for column, form in found if _is_count(form)}
    taken = {column.name for column, _ in found}
    sharing = collections.defaultdict(list)
    for column, form in found:
        if column.kind and columns.is_list(form):
            sharing[_column_number(form)].append(column)
    for number, group in sharing.items():
        if number not in counters and (len(group) > 1 or group[0].members):
            prefix = os.path.commonprefix([column.name for column in group])  # noqa: RUF071 (these are no paths)
            stem = prefix.rpartition("." if "." in prefix else "_")[0] or group[0].name
            counters[number] = columns.unused(f"n{stem}", taken)
            taken.add(counters[number])
        for column in group:
            column.counter = counters.get(number, "")
