"""Arrow IPC to and from Awkward's layouts, for what uproot reads and writes.

The types are those that the plugin expects, whichever of its equivalent layouts Awkward has chosen.
"""

from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa

from sluice._root_columns import Kind


def to_stream(columns: list[tuple[Any, Kind]]) -> Any:
    batch = pa.RecordBatch.from_arrays([_to_arrow(*column) for column in columns], [""] * len(columns))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def _field(name: str, array: Any, kind: Kind) -> Any:
    return pa.field(name, array.type, nullable=kind.get("nullable", False))


def _to_arrow(layout: Any, kind: Kind) -> Any:
    if layout.is_option:
        is_null = np.asarray(layout.mask_as_bool(valid_when=False))
        return _to_arrow(layout.project(), kind).take(pa.array(np.cumsum(~is_null) - 1, mask=is_null))
    if layout.is_indexed:
        return _to_arrow(layout.project(), kind)
    length = layout.length
    match kind["type"]:
        case "record":
            members = {name: _to_arrow(layout.content(name), member) for name, member in kind["members"]}
            fields = [_field(name, members[name], member) for name, member in kind["members"]]
            return pa.Array.from_buffers(pa.struct(fields), length, [None], children=list(members.values()))
        case "array":
            items = _to_arrow(layout.to_RegularArray().content[: length * kind["size"]], kind["of"])
            array_type = pa.list_(_field("item", items, kind["of"]), kind["size"])
            return pa.Array.from_buffers(array_type, length, [None], children=[items])
        case "list" | "text" | "bytes":
            return _lists_to_arrow(layout.to_ListOffsetArray64(True), kind)
    values = np.ascontiguousarray(ak.to_numpy(layout), kind["type"])
    data = np.packbits(values, bitorder="little") if kind["type"] == "bool" else values
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), length, [None, pa.py_buffer(data)])


def _lists_to_arrow(lists: Any, kind: Kind) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(lists.offsets.data))]
    content = lists.content[: lists.offsets[-1]]
    if kind["type"] == "list":
        items = _to_arrow(content, kind["of"])
        list_type = pa.large_list(_field("item", items, kind["of"]))
        return pa.Array.from_buffers(list_type, lists.length, buffers, children=[items])
    text_type = pa.large_utf8() if kind["type"] == "text" else pa.large_binary()
    return pa.Array.from_buffers(text_type, lists.length, [*buffers, pa.py_buffer(np.ascontiguousarray(content.data))])


def from_messages(schema_message: bytes, batch_message: bytes | None) -> Any:
    """Return a batch as records, or no records if there is no batch. It has no nulls, and no array of it is a slice."""
    schema = pa.ipc.read_schema(pa.py_buffer(schema_message))
    if batch_message is None:
        return _from_arrow(pa.nulls(0, pa.struct(schema)))
    return _from_arrow(pa.ipc.read_record_batch(pa.py_buffer(batch_message), schema).to_struct_array())


def _from_arrow(array: Any) -> Any:
    kind, length = array.type, len(array)
    if pa.types.is_struct(kind):
        members = [_from_arrow(array.field(place)) for place in range(kind.num_fields)]
        return ak.contents.RecordArray(members, [field.name for field in kind], length=length)
    if pa.types.is_fixed_size_list(kind):
        return ak.contents.RegularArray(_from_arrow(array.values), kind.list_size, zeros_length=length)
    data = array.buffers()[1] or b""
    if pa.types.is_boolean(kind):
        bits = np.unpackbits(np.frombuffer(data, np.uint8), count=length, bitorder="little")
        return ak.contents.NumpyArray(bits.view(bool))
    if pa.types.is_primitive(kind):
        letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
        return ak.contents.NumpyArray(np.frombuffer(data, f"{letter}{kind.byte_width}", length))
    offsets = ak.index.Index64(np.frombuffer(data, np.int64, length + 1) if length else np.zeros(1, np.int64))
    if pa.types.is_large_list(kind):
        return ak.contents.ListOffsetArray(offsets, _from_arrow(array.values))
    characters = np.frombuffer(array.buffers()[2] or b"", np.uint8)
    content = ak.contents.NumpyArray(characters, parameters={"__array__": "char"})
    return ak.contents.ListOffsetArray(offsets, content, parameters={"__array__": "string"})
