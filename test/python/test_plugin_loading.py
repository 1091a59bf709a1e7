"""Jobs of one process that load plugins at the same time."""

import shutil

LOAD_BESIDE_JOBS = """
import concurrent.futures, sys, threading
import sluice as sl

fit, *unfit = sys.argv[1:]
over = threading.Event()

def run(plugins):
    pipeline = sl.Pipeline(backend="cpu", threads=1, plugins=plugins)
    return [event["source"]["x"].tolist() for event in pipeline.run([{"x": [1.0]}], outputs="source")]

def keep_running():
    while not over.is_set():
        assert run([fit] * 2000) == [[1.0]]

run([fit])
with concurrent.futures.ThreadPoolExecutor(3) as threads:
    others = [threads.submit(keep_running) for _ in range(3)]
    try:
        for plugin in unfit:
            try:
                run([plugin])
            except sl.ConfigError as error:
                assert f"'{plugin}' is refused: it was built for ABI" in str(error), error
            else:
                raise AssertionError(f"{plugin} was accepted")
    finally:
        over.set()
    for other in others:
        other.result()
"""


def test_a_refusal_goes_to_the_job_that_loads_the_unfit_plugin(sluice, python, tmp_path):
    plugins = sluice.build / "test" / "plugins"
    # A library registers only when it is first loaded, so each try needs a copy.
    unfit = [shutil.copy(plugins / "OtherAbi.so", tmp_path / f"Unfit{number}.so") for number in range(200)]
    python(LOAD_BESIDE_JOBS, plugins / "Duplicate.so", *unfit)
