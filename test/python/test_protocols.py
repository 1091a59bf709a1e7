"""The buffer protocol, DLPack and Arrow, with the libraries of the host."""

import array
import weakref

import numpy as np
import pyarrow as pa
import pytest

import sluice as sl


class OnlyDLPack:
    def __init__(self, inner):
        self.inner = inner

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)


@pytest.mark.parametrize("way_in", [lambda a: a, memoryview, OnlyDLPack, OldDLPack])
@pytest.mark.parametrize("way_out", [np.asarray, np.from_dlpack, lambda a: np.from_dlpack(OldDLPack(a))])
@pytest.mark.parametrize("dtype", ["bool", "int64", "uint8", "float16", "float32", "complex128"])
def test_a_round_trip_keeps_address_strides_and_type(way_in, way_out, dtype):
    theirs = np.arange(24).astype(dtype).reshape(4, 6)[1:, ::2].T
    back = way_out(sl.asarray(way_in(theirs)))
    assert (back.ctypes.data, back.strides, back.dtype) == (theirs.ctypes.data, theirs.strides, theirs.dtype)
    assert np.array_equal(back, theirs)


def test_pythons_own_buffers_are_arrays():
    assert sl.asarray(array.array("h", [1, -2])).tolist() == [1, -2]
    assert (sl.asarray(b"ab").readonly, bytes(sl.asarray(bytearray(b"abcd"))[::2])) == (True, b"ac")


def test_read_only_memory_stays_so_or_is_copied():
    theirs = np.arange(3)
    theirs.flags.writeable = False
    ours = sl.asarray(OnlyDLPack(theirs))
    assert not np.asarray(ours).flags.writeable
    assert not np.from_dlpack(ours).flags.writeable
    assert np.from_dlpack(OldDLPack(ours)).ctypes.data != theirs.ctypes.data
    with pytest.raises(BufferError, match="must be copied"):
        ours.__dlpack__(copy=False)


def test_dlpack_takes_negative_strides_in_and_never_gives_them_out():
    ours = sl.asarray(OnlyDLPack(np.arange(100)[::-1]))
    assert (ours.strides, ours.tolist()[:2]) == ((-8,), [99, 98])
    assert (np.from_dlpack(ours).strides, np.from_dlpack(ours)[0]) == ((8,), 99)
    with pytest.raises(BufferError):
        np.from_dlpack(ours, copy=False)


def test_dlpack_brings_an_array_to_the_host_on_request(backend):
    ours = sl.asarray(np.arange(3)).to(backend)
    assert sl._core.from_dlpack(ours.__dlpack__(dl_device=(1, 0))).shape == (3,)
    if backend == "emulated":
        with pytest.raises(BufferError, match="emulated"):
            ours.__dlpack__()


@pytest.mark.parametrize("export", [sl.Array.__dlpack__, sl.Array.__arrow_c_array__, memoryview, pa.array])
def test_memory_lives_exactly_as_long_as_its_export(export):
    theirs = np.arange(3)
    alive = weakref.ref(theirs)
    exported = export(sl.asarray(theirs))
    del theirs
    assert alive() is not None
    del exported
    assert alive() is None


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        ([1, 2], TypeError, "NumPy array first"),
        (np.array(["a"]), TypeError, "bools or numbers"),
        (np.arange(3, dtype=">i4"), TypeError, "byte order"),
        (np.zeros(3, "i1,i4")["f1"], BufferError, "copy it first"),
        (np.ma.masked_equal([1, 2], 2), ValueError, "masked"),
        (pa.array([1, None]), ValueError, "null in row 1"),
        (pa.array([1, 2]).dictionary_encode(), TypeError, "dictionary"),
        (pa.table({"x": [1]}), TypeError, "astable"),
    ],
)
def test_what_is_no_plain_array_is_refused(data, error, cause):
    with pytest.raises(error, match=cause):
        sl.asarray(data)


def test_an_arrow_table_comes_in_and_goes_out_at_one_address():
    columns = {"x": np.arange(20.0), "flag": np.arange(20) % 3 == 0, "name": list("ab" * 10), "n": [None, *range(19)]}
    theirs = pa.record_batch(columns).slice(3, 11)
    ours = sl.astable(theirs)
    assert (list(ours), ours.rows) == (["x", "flag", "n"], 11)
    assert ours["x"].address == theirs["x"].buffers()[1].address + 3 * 8
    back = pa.record_batch(ours)
    back.validate(full=True)
    assert back == theirs.drop_columns(["name"])
    assert back["x"].buffers()[1].address == ours["x"].address
    with pytest.raises(NotImplementedError):
        ours.__arrow_c_device_array__(unknown=1)


@pytest.mark.parametrize("rows", [[], [[1, 2]], [[1], [], [2, 3]]])
def test_the_chunks_of_an_arrow_table_are_joined(rows):
    table = sl.astable(pa.table({"x": pa.chunked_array(rows, pa.int16())}))
    assert (table["x"].dtype, table["x"].tolist()) == ("int16", [value for chunk in rows for value in chunk])


def test_records_and_mappings_are_tables_if_their_columns_agree():
    assert sl.astable(np.array([(1, 2.5)], "i1,>f8"))["f1"].tolist() == [2.5]
    with pytest.raises(ValueError, match="column 'y' has the shape"):
        sl.astable({"x": np.arange(2), "y": np.arange(3)})


def test_an_arrow_buffer_shares_the_memory():
    ours = sl.asarray(np.arange(4, dtype="uint8"))
    assert sl.asarray(ours.to_arrow_buffer()).address == ours.address


def test_a_damaged_handle_and_host_memory_are_not_shared_between_processes():
    for handle in (b"", b"sluice-ipc-1:abcd{}"):
        with pytest.raises(ValueError, match="damaged"):
            sl.open_ipc(handle)
    with pytest.raises(ValueError, match="only memory on a GPU"):
        sl.export_ipc(sl.empty(3))
