"""The columns that a branch or a field of a ROOT file gives, and their types."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import awkward as ak

# A type, as the plugin gets it: `type` is a number's name, text, bytes, list, array or record, and `nullable` a flag.
# A list has `of`, an array `of` and `size`, and a record `members`.
Kind = dict[str, Any]

NUMBERS = {"bool", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
RECORD_NAME = "sluice"
CHUNK_BYTES = 64 << 20
CHUNK_ENTRIES = 200_000
PROBED_BYTES = 256 << 10


@dataclasses.dataclass
class Column:
    name: str
    source: Any  # uproot's branch or field
    kind: Kind | None  # None if it cannot be read
    members: tuple[str, ...] = ()  # the way to it through the source's records
    counter: str = ""
    unreadable: str = ""
    direct: dict[str, Any] | None = None  # how the plugin decodes it by itself, if it can

    def summary(self) -> dict[str, Any]:
        names = {key: printable(getattr(self, key)) for key in ("name", "counter", "unreadable")}
        return names | {"kind": self.kind, "direct": self.direct}

    def select(self, array: Any) -> Any:
        """Return this column's part of what uproot has read from its source."""
        for member in self.members:
            array = array[member]
        return array


def printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def unused(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name


def is_text(form: Any) -> bool:
    return form.parameter("__array__") in {"string", "bytestring"}


def is_list(form: Any) -> bool:
    return bool(form.is_list) and not form.is_regular and not is_text(form)


def is_wrapper(form: Any) -> bool:
    """Tell whether a form or a layout has one content, as lists and options do."""
    return bool(form.is_list or form.is_option or form.is_indexed) and not form.is_numpy


def kind_of(form: Any) -> Kind | None:
    """Return the type of an Awkward form, if it is made of numbers and text."""
    if is_text(form):
        return {"type": "text" if form.parameter("__array__") == "string" else "bytes"}
    if form.is_numpy:
        if form.inner_shape:
            return kind_of(form.to_RegularForm())
        primitive = "float32" if form.primitive == "float16" else form.primitive
        return {"type": primitive} if primitive in NUMBERS else None
    if form.is_record:
        members = {name: kind_of(form.content(name)) for name in form.fields if not _is_empty(form.content(name))}
        return {"type": "record", "members": list(members.items())} if members and all(members.values()) else None
    inner = kind_of(form.content) if is_wrapper(form) else None
    if inner is None:
        return None
    if form.is_regular:
        return {"type": "array", "size": form.size, "of": inner}
    if form.is_list:
        return {"type": "list", "of": inner}
    return inner | {"nullable": True} if form.is_option else inner


def _is_empty(form: Any) -> bool:
    return bool(form.is_record) and all(map(_is_empty, form.contents))


def leaves(form: Any, in_list: bool = False) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Take apart the records that lie in one list at most. Yield the members that lead to each part, and its form."""
    if form.is_record and not _is_empty(form):
        for name, content in zip(form.fields, form.contents, strict=True):
            if not _is_empty(content):
                yield from (((name, *members), leaf) for members, leaf in leaves(content, in_list))
    elif is_wrapper(form) and not is_text(form) and not (in_list and form.is_list):
        for members, leaf in leaves(form.content, in_list or form.is_list):
            # Awkward has no option of an option or of a union.
            yield members, leaf if form.is_option and (leaf.is_option or leaf.is_union) else form.copy(content=leaf)
    else:
        yield (), form


def texts_in(kind: Kind | None) -> list[Kind]:
    if kind is None:
        return []
    inner = [kind["of"]] if "of" in kind else [member for _, member in kind.get("members", [])]
    return [kind] if kind["type"] == "text" else [text for each in inner for text in texts_in(each)]


def settle_text(column: Column, sample: Any) -> None:
    """Give the column bytes for text if a sample of its source is not UTF-8. ROOT's strings have no encoding."""
    if texts := texts_in(column.kind):
        if _is_utf8(ak.to_packed(column.select(sample)).layout):
            return
        for text in texts:
            text["type"] = "bytes"


def _is_utf8(layout: Any) -> bool:
    if layout.parameter("__array__") == "char":
        try:
            layout.data.tobytes().decode()
        except UnicodeDecodeError:
            return False
        return True
    return all(map(_is_utf8, [layout.content] if is_wrapper(layout) else getattr(layout, "contents", [])))
