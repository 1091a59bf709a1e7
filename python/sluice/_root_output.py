"""Answers the plugin's requests about the one ROOT file that this process writes."""

import functools
import io
import json
import os
import uuid
from typing import Any

import numpy as np
import uproot

from sluice import _root_tree_header
from sluice._root_columns import RECORD_NAME

_OUTPUT_DESCRIPTOR = 3
_SIGNATURE = b"root"
_LARGE_KEY_BYTES = 34  # without its three texts


class _UnsignedStream(io.BufferedRandom):
    """Leaves out the signature: uproot keeps a file readable at every step, and an unfinished one must not be."""

    def write(self, data: Any) -> int:
        if self.tell() == 0:
            data = bytes(len(_SIGNATURE)) + bytes(data[len(_SIGNATURE) :])
        return super().write(data)


class _Output:
    def __init__(self) -> None:
        self._stream = _UnsignedStream(io.FileIO(_OUTPUT_DESCRIPTOR, "r+", closefd=False))
        self._file: Any = None
        self._ntuple: Any = None
        self._schema = b""

    def create_tree(self) -> int:
        """Return the place from which the plugin writes its baskets."""
        self._create(uproot.ZLIB(1))
        return int(self._file.file._cascading.freesegments.allocate(1 << 62, dry_run=True))

    def describe_tree(self, request: dict[str, Any], table: bytes) -> None:
        file, branches, borders = self._file.file, request["branches"], request["borders"]
        baskets = np.frombuffer(table, np.int64).reshape(len(borders) - 1, len(branches), 3)
        if baskets.size and file._cascading.freesegments.allocate(int(baskets[:, :, 1].sum())) != baskets[0, 0, 0]:
            raise RuntimeError("uproot has put something in the place of the baskets")
        folder, _, name = request["tree"].rpartition("/")
        directory = self._file.mkdir(folder) if folder else self._file
        key_bytes = _LARGE_KEY_BYTES + sum(len(uproot.serialization.string(text)) for text in ("TTree", name, ""))
        data = _root_tree_header.serialise(name, key_bytes, branches, baskets, borders)
        stored = uproot.compression.compress(data, file.compression)
        directory._cascading.add_object(file.sink, "TTree", name, "", stored, len(data), big=True)
        leaves = sorted(set(map(_root_tree_header.leaf_class, branches)))
        models = [getattr(uproot.models.TLeaf, f"Model_{leaf}_v1") for leaf in leaves]
        models += [uproot.models.TBranch.Model_TBranch_v13, uproot.models.TTree.Model_TTree_v20]
        streamers = [raw for model in models for raw in model.class_rawstreamers or ()]
        file._cascading.streamers.update_streamers(
            file.sink, [uproot.writing._cascade.RawStreamerInfo(*raw) for raw in streamers]
        )

    def create_ntuple(self, name: str, schema: bytes) -> None:
        from sluice import _root_arrow

        self._create(uproot.ZSTD(1))
        self._schema = schema
        self._ntuple = self._file.mkrntuple(name, _root_arrow.from_messages(schema, None).form)

    def extend_ntuple(self, batch: bytes) -> None:
        import awkward as ak

        from sluice import _root_arrow

        self._ntuple.extend(ak.Array(_root_arrow.from_messages(self._schema, batch)))

    def add_histograms(self, tables: dict[str, dict[str, list[Any]]]) -> None:
        from sluice import _hists

        self._create(uproot.ZLIB(1))
        for name, table in tables.items():
            self._file[name] = _hists.to_root(table, title=name)

    def finish(self, record: str) -> None:
        if record:
            self._file[RECORD_NAME] = record
        self._stream.flush()
        self._file.close()
        os.pwrite(_OUTPUT_DESCRIPTOR, _SIGNATURE, 0)

    def _create(self, compression: Any) -> None:
        # Caches tell files apart by their UUIDs. uproot's own kind would hold the address of the host's network card.
        self._file = uproot.recreate(self._stream, uuid_function=uuid.uuid4, compression=compression)
        self._stream.flush()


_output = functools.cache(_Output)


def answer(request: dict[str, Any], buffers: list[bytes]) -> dict[str, Any]:
    match request["do"]:
        case "create tree":
            return {"start": _output().create_tree()}
        case "describe tree":
            _output().describe_tree(request, buffers[0])
        case "create ntuple":
            _output().create_ntuple(request["tree"], buffers[0])
        case "extend ntuple":
            _output().extend_ntuple(buffers[0])
        case "write histograms":
            _output().add_histograms(json.loads(buffers[0]))
            _output().finish(request["record"])
        case _:
            _output().finish(request["record"])
    return {}
