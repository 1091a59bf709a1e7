"""Strided arrays against NumPy."""

import gc
import math
import pickle
import random
import weakref

import numpy as np
import pytest

import sluice as sl

CASES = 10_000
TYPES = ["bool", "int8", "uint16", "float16", "int32", "float64", "complex64", "complex128"]


def random_index(dice, shape):
    def item(length):
        if length and dice.random() < 0.15:
            return dice.randrange(-length, length)
        ends = [dice.choice([None, None, dice.randint(-length - 1, length + 1)]) for _ in range(2)]
        return slice(*ends, dice.choice([None, None, None, 2, 3, -1, -2]))

    items = [item(length) for length in shape]
    first = dice.randint(0, len(items))
    items[first : dice.randint(first, len(items))] = [...]
    if dice.random() < 0.2:
        items.insert(dice.randint(0, len(items)), None)
    return tuple(items)


def random_shape_of(dice, size):
    lengths = [0] if size == 0 else []
    while size > 1:
        lengths.append(dice.choice([n for n in range(2, size + 1) if size % n == 0]))
        size //= lengths[-1]
    lengths += [1] * dice.randrange(3)
    dice.shuffle(lengths)
    if lengths and dice.random() < 0.3:
        lengths[dice.randrange(len(lengths))] = -1
    return lengths


def random_step(dice, shape):
    """A function that does the same to an array of either library."""
    kind = dice.choice(["index", "index", "transpose", "broadcast", "reshape", "reshape", "ravel"])
    order = dice.choice("CF")
    if kind == "index":
        index = random_index(dice, shape)
        return lambda array: array[index]
    if kind == "transpose":
        axes = dice.sample(range(len(shape)), len(shape))
        return lambda array: array.transpose(axes)
    if kind == "broadcast":
        wide = [dice.randint(1, 2)] + [dice.randrange(3) if length == 1 else length for length in shape]
        return lambda array: (np if isinstance(array, np.ndarray) else sl.Array).broadcast_to(array, wide)
    lengths = random_shape_of(dice, math.prod(shape))
    return (lambda array: array.ravel(order)) if kind == "ravel" else lambda array: array.reshape(lengths, order=order)


def test_views_and_copies_agree_with_numpy(backend):
    dice = random.Random(1)
    seen = {"view": 0, "copy": 0, "empty": 0, "refused": 0}
    for case in range(CASES):
        shape = [dice.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 6, 6]) for _ in range(dice.randrange(5))]
        theirs = (np.arange(math.prod(shape)) % 97).astype(dice.choice(TYPES)).reshape(shape)
        ours = sl.asarray(theirs).to(backend)
        for _ in range(4):
            step, before, ours_before = random_step(dice, theirs.shape), theirs, ours
            try:
                theirs = step(before)
            except ValueError:
                seen["refused"] += 1
                with pytest.raises(ValueError, match="shape"):
                    step(ours)
                continue
            ours = step(ours)
            assert ours.shape == theirs.shape, case
            if theirs.size == 0:
                seen["empty"] += 1
                continue
            is_view = np.may_share_memory(theirs, before)
            seen["view" if is_view else "copy"] += 1
            moved = ours.address - ours_before.address
            assert moved == theirs.ctypes.data - before.ctypes.data if is_view else moved != 0, case
            meaningful = [axis for axis, length in enumerate(theirs.shape) if length > 1]
            assert [ours.strides[axis] for axis in meaningful] == [theirs.strides[axis] for axis in meaningful], case
        assert np.array_equal(np.asarray(ours), theirs), case
    assert min(seen.values()) > 100, seen


def test_reshape_without_a_copy_gives_a_view_or_raises(backend):
    table = sl.asarray(np.arange(24, dtype="int32").reshape(4, 6)).to(backend)
    assert table[:, ::2].reshape(12, copy=False).strides == (8,)
    assert table[::-1, ::-1].reshape(24, copy=False).strides == (-4,)
    assert table.T.reshape(-1, "F", copy=False).address == table.address
    assert table.reshape(24, copy=True).address != table.address
    for refused in (lambda: table[:, :3].reshape(12, copy=False), lambda: table.T.ravel(copy=False)):
        with pytest.raises(ValueError, match="needs a copy"):
            refused()
    for shape in [(5, -1), (-1, -1), (0, -1), 25, (-2, -12), (2**40, 2**40)]:
        with pytest.raises(ValueError, match="cannot be reshaped"):
            table.reshape(shape)


def test_the_stride_of_an_axis_of_length_one_means_nothing():
    row = np.lib.stride_tricks.as_strided(np.arange(10.0), (1, 10), (800, 8))
    assert sl.asarray(row).reshape(10, copy=False).address == row.ctypes.data


def test_many_axes_are_copied(backend):
    theirs = np.arange(2**10).reshape([2] * 10 + [1] * 30).T
    assert np.array_equal(sl.asarray(theirs.T).to(backend).T.ravel(), theirs.ravel())


@pytest.mark.parametrize(
    ("values", "dtype", "fits"),
    [
        ([1.0, -3.0], "int8", True),
        ([1e-50, math.inf, 0.1], "float32", True),
        ([2**63], "float32", True),
        ([0, 1], "bool", True),
        ([0.5], "int32", False),
        ([math.nan], "int32", False),
        ([2.0**63], "int64", False),
        ([2**31], "int32", False),
        ([-1], "uint64", False),
        ([2**63], "int64", False),
        ([1e300], "float32", False),
        ([2], "bool", False),
    ],
)
def test_a_conversion_may_round_a_float_and_lose_nothing_else(backend, values, dtype, fits):
    array = sl.asarray(np.array(values)).to(backend)
    if fits:
        assert array.astype(dtype).tolist() == np.array(values).astype(dtype).tolist()
    else:
        with pytest.raises(ValueError, match=f"does not fit {dtype}"):
            array.astype(dtype)


def test_an_array_on_a_device_can_be_printed_and_read_but_not_followed(backend):
    array = sl.asarray(np.arange(100))[::-2].to(backend)
    assert backend in repr(array)
    assert (int(array[1]), [float(value) for value in array[:2]]) == (97, [99, 97])
    for refused in (lambda: array == 1, lambda: pickle.dumps(array), lambda: array + 1):
        with pytest.raises(TypeError):
            refused()
    for index in (50, (0, 0), [1, 2], True):
        with pytest.raises(IndexError):
            array[index]
    if backend != "cpu":
        with pytest.raises(BufferError, match="on a device"):
            memoryview(array)
        with pytest.raises(ValueError, match="can only have a copy"):
            np.asarray(array, copy=False)


def test_foreign_memory_keeps_its_owner_alive_through_every_view():
    owner = np.arange(6.0)
    alive = weakref.ref(owner)
    view = np.from_dlpack(sl.from_address(owner.ctypes.data, (2, 3), "float64", owner=owner).T[1])
    del owner
    gc.collect()
    assert (alive() is not None, view.tolist()) == (True, [1, 4])
    del view
    assert alive() is None


def test_pinned_memory_is_on_the_host_and_has_a_device_address(backend):
    pinned = sl.empty(3, "int16", device=backend, pinned=True)
    np.asarray(pinned)[:] = [1, 2, 3]
    on_device = sl.from_address(pinned.device_address, 3, "int16", owner=pinned, device=backend)
    assert (str(pinned.device), on_device.copy().tolist()) == ("cpu", [1, 2, 3])
    with pytest.raises(ValueError, match="only pinned"):
        _ = sl.empty(3).device_address


def test_resources_stack_and_serve_arrays_and_jobs(backend, tmp_path):
    below = sl.memory.StatisticsAdaptor(sl.memory.LimitingAdaptor(sl.memory.DirectResource(backend), 32 << 20))
    pool = sl.memory.PoolResource(below)
    log = sl.memory.LoggingAdaptor(pool, tmp_path / "log.csv")
    above = sl.memory.StatisticsAdaptor(log)
    previous = sl.memory.set_current_resource(above)
    try:
        array = sl.empty((10, 100), device=backend)
        assert above.bytes.live == 4000
        with pytest.raises(MemoryError):
            sl.empty(64 << 20, "uint8", device=backend)
        clusters = sl.clue(sl.asarray(np.zeros(5)).to(backend), np.zeros(5), dc=1, rhoc=1)
        assert above.bytes.live > 4000
    finally:
        assert sl.memory.set_current_resource(previous) is above
    assert pool.held_bytes == below.bytes.live > 0
    del array, clusters
    pool.release()
    assert above.bytes.live == below.bytes.live == 0
    log.flush()
    assert ",4000," in (tmp_path / "log.csv").read_text()


@pytest.mark.parametrize("kind", ["Arena", "Binning", "Caching", "Managed", "Async", "Pinned"])
def test_each_kind_of_resource_gives_separate_blocks(backend, kind):
    is_layered = kind in {"Arena", "Binning", "Caching"}
    resource = getattr(sl.memory, f"{kind}Resource")(sl.memory.DirectResource(backend) if is_layered else backend)
    first, second = resource.empty(1000), resource.empty(1000)
    assert abs(first.address - second.address) >= 1000
    assert first.device == sl.Device("cpu" if kind == "Pinned" else backend)
