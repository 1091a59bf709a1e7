"""Times CuPy's ElementwiseKernel, called once for each event: cupy_driver.py ROWS."""

import json
import sys
import time
from collections.abc import Callable

import cupy
import cupyx
import numpy as np

_SECONDS = 1
_EVENTS = 200


def _rate(event: Callable[[], object]) -> float:
    start = time.perf_counter()
    count = 0
    while (elapsed := time.perf_counter() - start) < _SECONDS:
        for _ in range(_EVENTS):
            event()
        cupy.cuda.get_current_stream().synchronize()
        count += _EVENTS
    return count / elapsed


def main(rows: int) -> None:
    """Print the rates with asynchronous copies from and to pinned memory, and with no copies at all."""
    radius = cupy.ElementwiseKernel("float32 x, float32 y", "float32 r", "r = sqrt(x*x + y*y)", "radius")
    x, y, r = (cupyx.zeros_pinned(rows, np.float32) for _ in range(3))
    x[:], y[:] = 3, 4
    on_device = [cupy.asarray(column) for column in (x, y, r)]

    def with_copies() -> None:
        on_device[0].set(x, stream)
        on_device[1].set(y, stream)
        radius(*on_device).get(stream, out=r, blocking=False)

    with cupy.cuda.Stream(non_blocking=True) as stream:
        with_copies()
        rates = {"with_copies": _rate(with_copies), "without_copies": _rate(lambda: radius(*on_device))}
    if not np.all(r == 5):
        sys.exit("the radius is wrong")
    print(json.dumps(rates))


if __name__ == "__main__":
    main(int(sys.argv[1]))
