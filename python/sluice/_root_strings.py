"""Reads the two kinds of text branch that uproot gets wrong."""

from typing import Any

import awkward as ak
import numpy as np
import uproot

_LONG_TEXT_MARK = 255
_COLLECTION_MEMBERS = {31, 41}  # the types of a TBranchElement in a TClonesArray and in an STL container


def interpretation_of(branch: Any) -> Any:
    """uproot takes the TStrings of a split collection for one string an entry."""
    stored = branch.interpretation
    if (
        type(stored) is uproot.AsStrings
        and stored.header_bytes == 0
        and branch.member("fType", none_if_missing=True) in _COLLECTION_MEMBERS
    ):
        return uproot.AsObjects(uproot.containers.AsArray(False, False, uproot.containers.AsString(False), ()), branch)
    return stored


def is_c_string(branch: Any) -> bool:
    return [leaf.classname for leaf in branch.member("fLeaves")] == ["TLeafC"]


def read_c_strings(branch: Any, start: int, stop: int) -> Any:
    """ROOT writes no byte at all for an empty C string, where uproot expects its length."""
    parts = []
    borders = branch.entry_offsets
    for number in range(branch.num_baskets):
        if borders[number] >= stop or borders[number + 1] <= start:
            continue
        basket = branch.basket(number)
        if basket.byte_offsets is None:
            return branch.array(entry_start=start, entry_stop=stop)
        offsets = basket.byte_offsets[max(0, start - borders[number]) : stop - borders[number] + 1].astype(np.int64)
        data = np.append(basket.data, np.uint8(0))
        firsts = np.minimum(offsets[:-1] + np.where(data[offsets[:-1]] == _LONG_TEXT_MARK, 5, 1), offsets[1:])
        characters = ak.contents.NumpyArray(data, parameters={"__array__": "char"})
        ends = ak.index.Index64(offsets[1:])
        texts = ak.contents.ListArray(ak.index.Index64(firsts), ends, characters, parameters={"__array__": "string"})
        if ak.validity_error(texts):
            raise ValueError(f"it is damaged: the basket from entry {borders[number]} has impossible offsets")
        parts.append(texts)
    return ak.concatenate(parts) if parts else branch.array(entry_stop=0)
