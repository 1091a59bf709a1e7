"""Sharing a GPU's memory with CuPy, Numba, PyTorch, JAX, Arrow and other processes."""

import ctypes
import gc
import os
import pickle

import numpy as np
import pytest

import sluice as sl

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SLOW_FILL = """
extern "C" __global__ void slow_fill(int* out, int size, int value) {
  for (long long start = clock64(); clock64() - start < 600000000;) {}
  for (int i = 0; i < size; ++i) out[i] = value;
}"""


@pytest.fixture(autouse=True)
def cupy(has_gpu):
    if not has_gpu:
        pytest.skip("no GPU")
    return pytest.importorskip("cupy")


@pytest.fixture
def fill_slowly(cupy):
    """Fills an array with sevens, a third of a second from now, in a stream that it returns."""
    kernel = cupy.RawKernel(SLOW_FILL, "slow_fill")
    kernel.compile()
    stream = cupy.cuda.Stream(non_blocking=True)
    # A first use loads code and pins memory, either of which may wait for the whole GPU.
    sl.asarray(cupy.zeros(64, "int32")).copy().tolist()

    def fill(array):
        cupy.cuda.Device().synchronize()
        with stream:
            kernel((1,), (1,), (array, np.int32(array.size), np.int32(7)))
        return stream

    yield fill
    stream.synchronize()


class OnlyInterface:
    def __init__(self, inner, **changes):
        self.inner = inner
        self.__cuda_array_interface__ = {
            k: v for k, v in (inner.__cuda_array_interface__ | changes).items() if v != ...
        }


def library(name):
    """How it takes an array, where one of its own lies, and its values."""
    if name == "numba":
        cuda = pytest.importorskip("numba.cuda")
        return cuda.as_cuda_array, lambda a: a.__cuda_array_interface__["data"][0], lambda a: a.copy_to_host()
    module = pytest.importorskip(name.split()[0])
    return {
        "cupy": lambda: (module.from_dlpack, lambda a: a.data.ptr, module.asnumpy),
        "cupy interface": lambda: (lambda a: module.asarray(OnlyInterface(a)), lambda a: a.data.ptr, module.asnumpy),
        "torch": lambda: (module.from_dlpack, lambda a: a.data_ptr(), lambda a: a.cpu().numpy()),
        "jax": lambda: (module.numpy.from_dlpack, lambda a: a.unsafe_buffer_pointer(), np.asarray),
    }[name]()


@pytest.mark.parametrize("name", ["cupy", "cupy interface", "numba", "torch", "jax"])
def test_a_round_trip_keeps_the_address_and_outlives_its_maker(name):
    take, address_of, values_of = library(name)
    values = np.arange(24, dtype="float32").reshape(4, 6)
    ours = sl.asarray(values).to("cuda")
    address, theirs = ours.address, take(ours)
    del ours
    others = [sl.asarray(-values).to("cuda") for _ in range(4)]
    back = sl.asarray(theirs)
    assert address_of(theirs) == back.address == address not in {other.address for other in others}
    assert np.array_equal(values_of(theirs), values)
    assert np.array_equal(back.T.reshape(-1), values.T.reshape(-1))
    assert sl.asarray(take(sl.empty((0, 3), device="cuda"))).shape == (0, 3)


@pytest.mark.parametrize("step", [2, -1])
def test_a_strided_view_of_another_library_is_read_right(cupy, step):
    for way in (lambda a: a, OnlyInterface):
        assert sl.asarray(way(cupy.arange(100)[::step])).tolist() == list(range(100))[::step]


@pytest.mark.parametrize("way", ["dlpack", "interface", "old interface", "arrow", "unsynchronised"])
def test_a_slow_producer_is_waited_for_and_without_the_wait_is_not(cupy, fill_slowly, way):
    theirs = cupy.zeros(64, "int32")
    with fill_slowly(theirs):
        ours = {
            "dlpack": lambda: sl.asarray(theirs),
            "interface": lambda: sl.asarray(OnlyInterface(theirs)),
            "old interface": lambda: sl.asarray(OnlyInterface(theirs, version=2, stream=...)),
            "arrow": lambda: sl.astable(OnlyArrow(sl.astable({"x": theirs})))["x"],
            "unsynchronised": lambda: sl.asarray(OnlyInterface(theirs, stream=None)),
        }[way]()
    assert ours.copy().tolist() == [0 if way == "unsynchronised" else 7] * 64


@pytest.mark.parametrize("waits", [True, False])
def test_readiness_travels_on_to_a_third_library(cupy, fill_slowly, waits):
    torch = pytest.importorskip("torch")
    theirs, stream = cupy.zeros(64, "int32"), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.zeros(64, dtype=torch.int32, device="cuda").clone().cpu()
        with fill_slowly(theirs):
            ours = sl.asarray(theirs)
        tensor = torch.from_dlpack(ours if waits else ours.__dlpack__(stream=-1))
        assert tensor.clone().cpu().tolist() == [7 if waits else 0] * 64


def test_a_pipeline_waits_for_its_input(cupy, fill_slowly):
    x, layer = cupy.zeros(2, "float32"), cupy.arange(2, dtype="int32")
    assert sl.clue(x, x, layer=layer, dc=1, rhoc=1).tolist() == [0, 1]
    with fill_slowly(layer):
        assert sl.clue(x, x, layer=layer, dc=1, rhoc=1).tolist() == [0, 0]


def test_memory_is_not_reused_under_the_pending_work_of_a_library_that_has_let_go(cupy, fill_slowly):
    pool = sl.memory.PoolResource(sl.memory.DirectResource("cuda"))
    first = cupy.from_dlpack(pool.empty(64, "int32"))
    address = first.data.ptr
    stream = fill_slowly(first)
    del first
    second = cupy.from_dlpack(pool.empty(64, "int32"))
    second[:] = 1
    stream.synchronize()
    assert (second.data.ptr, second.tolist()) == (address, [1] * 64)


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_model_runs_between_two_cpp_modules_in_their_stream(name):
    module = pytest.importorskip(name)
    streams = []

    def model(points, found):
        current = module.cuda.current_stream().cuda_stream if name == "torch" else module.cuda.get_current_stream().ptr
        streams.append(current == sl.current_stream() != 1)
        return [
            {"x": module.from_dlpack(own["x"]) * 100, "y": module.from_dlpack(other["cluster"]) * 0}
            for own, other in zip(points, found, strict=True)
        ]

    pipeline = sl.Pipeline(backend="cuda", batch=8).add("near", "Clue", hits="source", dc=1.5, rhoc=1)
    inputs = {"points": "source", "found": "near"}
    pipeline.add_producer("model", model, inputs=inputs, returns={"x": "f4", "y": "f4"}, batched=True)
    pipeline.add("far", "Clue", hits="model", dc=1.5, rhoc=1)
    events = list(pipeline.run({"x": np.arange(size, dtype="f4"), "y": np.zeros(size, "f4")} for size in range(1, 200)))
    gc.collect()
    assert all(streams)
    for size, event in enumerate(events, 1):
        assert module.from_dlpack(event["far"]["cluster"]).tolist() == list(range(size))
        assert set(event["near"]["cluster"].tolist()) == {0}


def test_an_array_of_more_than_two_to_the_31_elements_is_reshaped(cupy):
    rows, columns = 3, 2**30 + 5
    theirs = cupy.empty((rows, columns), "uint8")
    for row in range(rows):
        theirs[row] = cupy.tile(cupy.arange(row, row + 251, dtype="uint8"), columns // 251 + 1)[:columns]
    flat = cupy.from_dlpack(sl.asarray(theirs)[::-1].T.reshape(-1))
    assert flat.size > 2**31
    assert all(bool((flat[row::rows] == theirs[rows - 1 - row]).all()) for row in range(rows))


class OnlyArrow:
    def __init__(self, table):
        self.__arrow_c_device_array__ = table.__arrow_c_device_array__


class ArrowArray(ctypes.Structure):
    pass


ArrowArray._fields_ = [
    *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", ctypes.POINTER(ctypes.c_void_p)),
    ("children", ctypes.POINTER(ctypes.POINTER(ArrowArray))),
    *((name, ctypes.c_void_p) for name in ("dictionary", "release", "private_data")),
]


class ArrowDeviceArray(ctypes.Structure):
    _fields_ = (
        ("array", ArrowArray),
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),
        ("sync_event", ctypes.POINTER(ctypes.c_void_p)),
        ("reserved", ctypes.c_int64 * 3),
    )


def test_an_arrow_device_array_is_read_by_a_consumer_that_knows_only_the_specification(cupy, fill_slowly):
    theirs, reader = cupy.zeros(64, "int32"), cupy.cuda.Stream(non_blocking=True)
    with fill_slowly(theirs):
        _, capsule = sl.astable({"x": theirs}).__arrow_c_device_array__()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    table = ArrowDeviceArray.from_address(pointer_of(capsule, b"arrow_device_array"))
    column = table.array.children[0].contents
    assert (table.device_type, table.device_id, list(table.reserved)) == (2, 0, [0, 0, 0])
    assert (column.length, column.null_count, column.buffers[0], column.buffers[1]) == (64, 0, None, theirs.data.ptr)
    cupy.cuda.runtime.streamWaitEvent(reader.ptr, table.sync_event[0])
    assert theirs.get(reader).tolist() == [7] * 64


@pytest.mark.parametrize("first", ["sluice", "arrow", "numba"])
def test_a_buffer_goes_through_arrow_and_numba_in_one_context(python, first):
    pytest.importorskip("pyarrow.cuda")
    python(f"""
        import numba.cuda, numpy as np, pyarrow.cuda, sluice
        starts = dict(sluice=lambda: sluice.Device("cuda").context, arrow=lambda: pyarrow.cuda.Context(0).handle,
                      numba=lambda: int(numba.cuda.current_context().handle))
        handle = starts["{first}"]()
        assert {{start() for start in starts.values()}} == {{handle}}
        ours = sluice.asarray(np.arange(9, dtype="uint8")).to("cuda")
        buffer = ours.to_arrow_buffer()
        theirs = sluice.asarray(buffer).to_numba()
        assert buffer.address == theirs.__cuda_array_interface__["data"][0] == ours.address
        assert sluice.asarray(theirs).address == ours.address
        assert list(buffer.copy_to_host().to_pybytes()) == theirs.copy_to_host().tolist() == list(range(9))
    """)


@pytest.mark.parametrize("first", ["sluice", "numba", "cupy"])
def test_all_share_one_context_and_a_guard_restores_the_callers(python, first):
    pytest.importorskip("numba.cuda")
    python(f"""
        import cupy, numba.cuda, numpy as np, sluice
        from cuda.bindings import driver
        current = lambda: int(driver.cuCtxGetCurrent()[1])
        gpu = sluice.Device("cuda")
        starts = dict(sluice=lambda: gpu.context, numba=lambda: int(numba.cuda.current_context().handle),
                      cupy=lambda: (cupy.zeros(1), current())[1])
        handle = starts["{first}"]()
        assert {{start() for start in starts.values()}} == {{handle}}
        ours = sluice.asarray(np.arange(9)).to(gpu)
        assert sluice.asarray(ours.to_numba()).address == ours.address
        own = int(driver.cuCtxCreate(None, 0, 0)[1])
        with gpu.guard():
            assert current() == handle != own
        assert ours[::-1].copy().tolist()[0] == 8 and current() == own
    """)


@pytest.mark.parametrize(
    ("name", "make", "total"),
    [
        ("cupy", "cupy.ones(1000, 'int8')", "int(array.sum())"),
        ("torch", "torch.ones(1000, dtype=torch.int8, device='cuda')", "int(array.sum())"),
        ("numba", "numba.cuda.to_device(np.ones(1005, 'int8'))[5:]", "array.copy_to_host().sum()"),
    ],
)
def test_another_library_allocates_from_a_resource(python, name, make, total):
    module = pytest.importorskip("numba.cuda" if name == "numba" else name).__name__
    python(f"""
        import gc, numpy as np, sluice, {module}
        counted = sluice.memory.StatisticsAdaptor(sluice.memory.current_resource("cuda"))
        sluice.memory.set_current_resource(counted)
        sluice.allocators.use_in_{name}()
        array = {make}
        assert counted.bytes.live >= 1000 and {total} == 1000
        del array
        gc.collect()
        assert counted.bytes.live == 0
    """)


OPEN = "import pickle, sys, sluice; array = sluice.open_ipc(pickle.loads(bytes.fromhex(sys.argv[1])))"


def test_two_processes_share_a_buffer_from_the_middle_of_a_pool(cupy, python):
    pool = sl.memory.PoolResource(sl.memory.DirectResource("cuda"), 1 << 20)
    blocks = [pool.empty(64, "int32") for _ in range(3)]
    for number, block in enumerate(blocks):
        cupy.from_dlpack(block)[:] = number
    handle = pickle.dumps(sl.export_ipc(blocks[1])).hex()
    assert (
        python(f"{OPEN}; print(set(array.tolist())); import cupy; cupy.from_dlpack(array)[:] = 9", handle).stdout
        == "{1}\n"
    )
    assert [set(block.tolist()) for block in blocks] == [{0}, {9}, {2}]


def test_a_slice_of_another_librarys_array_is_shared_and_a_bad_handle_is_named(cupy, python):
    part = sl.asarray(cupy.arange(1000)[104:99:-1])
    handle = sl.export_ipc(part)
    assert python(f"{OPEN}; print(array.tolist())", pickle.dumps(handle).hex()).stdout == "[104, 103, 102, 101, 100]\n"
    with pytest.raises(ValueError, match="its own handle"):
        sl.open_ipc(handle)
    for damaged in (handle[:-1], handle.replace(b'"offset": ', b'"offset":1')):
        with pytest.raises(ValueError, match="damaged"):
            sl.open_ipc(damaged)
    with pytest.raises(sl.Error, match="copy it first"):
        sl.export_ipc(sl.memory.ManagedResource("cuda").empty(8))
    orphan = bytes.fromhex(
        python("import sluice; print(sluice.export_ipc(sluice.empty(8, device='cuda')).hex())").stdout
    )
    with pytest.raises(sl.DeviceError, match="may have ended"):
        sl.open_ipc(orphan)


def test_another_process_waits_for_pending_work(cupy, fill_slowly):
    import multiprocessing

    with multiprocessing.get_context("spawn").Pool(1) as other:
        theirs = cupy.zeros(64, "int32")
        idle = sl.asarray(theirs)
        assert other.apply(read_shared, [sl.export_ipc(idle)]) == [0] * 64
        with fill_slowly(theirs):
            busy = sl.asarray(theirs)
        assert other.apply(read_shared, [sl.export_ipc(busy)]) == [7] * 64


def read_shared(handle):
    return sl.open_ipc(handle).tolist()


# A ruined capture leaves PyTorch unusable, so each case has a process of its own.
CAPTURE = """
import concurrent.futures, gc, itertools, sys
import numpy as np, torch
import sluice as sl

def clusters_of_a_job():
    # Events of growing size, so that memory is allocated all the time. Each hit is a cluster.
    events = ({"x": np.arange(size, dtype="f4") * 9, "y": np.zeros(size, "f4")} for size in range(10, 3010, 10))
    pipeline = sl.Pipeline(backend="cuda", batch=2, threads=4).add("clue", "Clue", hits="source", dc=1, rhoc=1)
    for event in pipeline.run(events, host=True):
        yield int(np.asarray(event["clue"]["cluster"]).max()) + 1

case = sys.argv[1]
x = torch.ones(4, device="cuda")
x * 2 + 1
found, job = [], clusters_of_a_job()
if case == "the capturing thread iterates":
    found.append(next(job))
handed_out = [torch.from_dlpack(sl.empty(8, "float32", device="cuda"))]
graph = torch.cuda.CUDAGraph()
with concurrent.futures.ThreadPoolExecutor(1) as other, torch.cuda.graph(graph):
    y = x * 2
    if case == "the capturing thread iterates":
        found += job
    elif case == "another thread iterates":
        found += other.submit(list, job).result()
    else:
        handed_out.clear()
        gc.collect()
    y += 1
x.fill_(3)
graph.replay()
assert y.tolist() == [7] * 4
assert [*found, *job] == list(range(10, 3010, 10))
"""


@pytest.mark.parametrize("case", ["another thread iterates", "the capturing thread iterates", "a finalizer frees"])
def test_a_job_and_the_capture_of_a_graph_both_go_on(python, case):
    pytest.importorskip("torch")
    python(CAPTURE, case)


@pytest.mark.parametrize("mode", [0, 1], ids=["global", "thread_local"])
def test_the_calling_thread_keeps_its_capture_mode(cupy, mode):
    def exchange(new):
        value = ctypes.c_int(new)
        assert ctypes.CDLL("libcuda.so.1").cuThreadExchangeStreamCaptureMode(ctypes.byref(value)) == 0
        return value.value

    x = cupy.arange(4, dtype="float32") * 9
    before = exchange(mode)
    try:
        assert cupy.from_dlpack(sl.clue(x, x, dc=1, rhoc=1)).tolist() == [0, 1, 2, 3]
    finally:
        after = exchange(before)
    assert after == mode
