"""fragments.py BACKEND: checks the calls that the manual describes outside its Python examples."""

import pathlib
import sys
import warnings

import numpy as np
import pyarrow as pa
import tifffile

import sluice
from sluice import allocators, memory

backend = sys.argv[1]


def raises(kind, call):
    try:
        call()
    except kind:
        return True
    return False


# python.md: CLUE, pipelines and events
cluster = sluice.clue([0, 1, 1], [0, 0, 0], layer=[0, 0, 1], weight=[1, 2, 1], dc=2, rhoc=2, seed_distance=2)
assert isinstance(cluster, np.ndarray)
assert cluster.tolist() == [0, 0, -1]

pathlib.Path("hits.csv").write_text("run,event,x,y,time\n2,7,0,0,0.5\n2,7,1,0,1.5\n")
pipeline = sluice.Pipeline.from_toml(sluice.config_path("clue"))
pipeline.set_job(backend=backend)
pipeline.set("source", files=["hits.csv"])
pipeline.remove("output")
pipeline.read_columns({"time": "float64"})
(event,) = pipeline.run(outputs=["source", "clue"])
assert (event.run, event.number, event["source"]["time"].tolist()) == (2, 7, [0.5, 1.5])
assert np.asarray(event["clue"]["rho"]).tolist() == [1.5, 1.5]
assert pipeline.report["events"] == 1

pipeline = sluice.Pipeline(backend=backend).add("clue", "Clue", hits="source", dc=2, rhoc=1)
points = np.array([(0, 0), (1, 0)], [("x", "f4"), ("y", "f4")])
for table in ({"x": points["x"], "y": 0}, points, pa.table({"x": [0, 1], "y": [0, 0]})):
    assert [event["clue"]["cluster"].tolist() for event in pipeline.run([table], host=True)] == [[0, 0]]
assert [(event.run, event.number) for event in pipeline.run([{"x": [0], "y": [0], "run": 3, "event": 5}])] == [(3, 5)]
assert raises(sluice.ConfigError, lambda: list(pipeline.set("clue", hits="sorce").run([points])))
assert all(issubclass(kind, sluice.Error) for kind in (sluice.ConfigError, sluice.OutOfMemory, sluice.DeviceError))


# python.md: functions as modules, and failures
def halve(image):
    if image.tolist() == [[2]]:
        raise KeyError("two")
    return None if image.tolist() == [[1]] else np.asarray(image) / 2


seen = []
pipeline = sluice.Pipeline(backend=backend)
pipeline.add_source(lambda: [[{"image": np.full((1, 1), value)} for value in range(4)]], batched=True)
pipeline.add_producer("half", halve, inputs={"image": "source.image"}, returns="float64", host=True)
pipeline.add_consumer("keep", lambda half: seen.extend(a.tolist() for a in half), inputs={"half": "half"}, batched=True)
assert raises(KeyError, lambda: list(pipeline.run(outputs=[])))
seen.clear()
pipeline.set_job(on_error="skip")
with warnings.catch_warnings(record=True, action="always") as warned:
    list(pipeline.run(outputs=[]))
assert (seen, len(warned)) == ([[[0]], [[1.5]]], 1)

# python.md: arrays and tables
numbers = np.arange(6, dtype="int32").reshape(2, 3)
array = sluice.asarray(numbers)
assert (array.shape, array.strides, array.dtype, array.readonly) == ((2, 3), (12, 4), "int32", False)
assert (array.address, array.device) == (numbers.ctypes.data, sluice.Device("cpu"))
moved = array.to(backend)
assert moved[None, ..., 1].broadcast_to((2, 2)).transpose().tolist() == [[1, 1], [4, 4]]
assert moved.ravel(order="F", copy=True).astype("float32").copy().tolist() == [0, 3, 1, 4, 2, 5]
assert raises(ValueError, lambda: moved.T.reshape((6,), order="C", copy=False))
assert pa.record_batch(sluice.astable({"n": numbers[0]})).to_pydict() == {"n": [0, 1, 2]}

pipeline = sluice.Pipeline(backend=backend).add("clue", "Clue", hits="source", dc=2, rhoc=1)
pipeline.add("sums", "ClusterEnergies", hits="source", clusters="clue")
(event,) = pipeline.run([points], host=True)
offsets, targets = event["sums"]["hits"]
assert isinstance(event["sums"]["hits"], sluice.Links)
assert (offsets.tolist(), targets.tolist(), event["sums"]["total_energy"].tolist()) == ([0, 2], [0, 1], 2)

# sharing.md
assert np.from_dlpack(array).ctypes.data == array.address
assert memoryview(array).tolist() == numbers.tolist()
assert pa.array(array[0]).to_pylist() == sluice.asarray(pa.array([0, 1, 2])).tolist() == [0, 1, 2]
assert array.to_arrow_buffer().to_pybytes() == numbers.tobytes()
assert all(map(callable, [array.to_numba, sluice.export_ipc, sluice.open_ipc, sluice.current_stream]))
assert all(map(callable, [allocators.use_in_cupy, allocators.use_in_numba, allocators.use_in_torch]))
pool = memory.PoolResource(memory.DirectResource(backend))
assert pool.empty(5, "uint8").shape == (5,)
pool.release()
if backend == "cuda":
    pinned = sluice.empty(1, "int32", device="cuda", pinned=True)
    np.asarray(pinned)[0] = 7
    with moved.device.guard():
        assert moved.device.context
        assert sluice.from_address(pinned.device_address, (1,), "int32", owner=pinned).tolist() == [7]

# jit.md
assert sluice.evaluate("n + step", {"n": moved[0]}, step=1.0).tolist() == [1, 2, 3]
pathlib.Path("both.cuh").write_text(
    "void both(Index i, auto n, View<int> a, View<int> b) { a[i] = n[i]; b[i] = -n[i]; }"
)
kernel = sluice.Kernel(pathlib.Path("both.cuh"), "both", returns={"a": "int32", "b": "int32"})
assert kernel(moved, shape=(2,), device=backend)["b"].tolist() == [0, -1]
assert sluice.jit_cache.status().programs >= 2
sluice.jit_cache.clear()
assert sluice.jit_cache.status().programs == 0

# slides.md
image = np.arange(16 * 32, dtype="uint16").reshape(1, 16, 32)
tifffile.imwrite("slide.tif", image[0], tile=(16, 16))
part = sluice.read_slide("slide.tif", level=0, region=(3, 1, 4, 2), device=backend, decoder="cpu")
assert part.tolist() == image[:, 1:3, 3:7].tolist()


def crop(tiles):
    assert isinstance(tiles, sluice.Tiles)
    assert tiles.shape == (len(tiles.places), 1, 18, 18)
    return np.asarray(tiles)[..., 1:-1, 1:-1]


pipeline = sluice.Pipeline(backend=backend).add("source", "SlideReader", files=["slide.tif"], tile_size=16, halo=1)
pipeline.add_producer("crop", crop, inputs={"tiles": "source"}, returns=sluice.Tile, batched=True, host=True)
_, second = pipeline.run(outputs=["source", "crop"], host=True)
assert isinstance(second["source"].place, sluice.TilePlace)
assert second["source"].cropped().tolist() == second["crop"].tolist() == image[..., 16:].tolist()
