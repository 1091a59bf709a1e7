"""Pixel reconstruction of a TrackML event from memory, with the time of each stage."""

import csv
import json
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.jobs import Context, Job, Sample, steady_job
from benchmarks.programs import ROOT, BenchmarkError

CONFIG = ROOT / "config" / "pixel.toml"

_WORK = "pixel"
_STAGES = ["digis", "clusters", "hits", "doublets", "chains", "fit", "tracks", "vertices"]
_CONDITIONS = ["geometry", "field", "beam", "gains", "pairs"]


def jobs(context: Context) -> list[Job]:
    """Return Sluice's rows."""

    def from_memory(backend: str, variant: str, first_events: int, *flags: str) -> Job:
        return steady_job(
            context,
            work=_WORK,
            backend=backend,
            variant=variant,
            arguments=lambda: [_repeating_config(context), copies_of_event(context, 1), *flags],
            first_events=first_events,
        )

    # In one lane no kernel waits for another's, so the times of the stages add up.
    one_lane = ["--threads", "1", "--set", "job.lanes=1"]
    return [
        from_memory("cuda", "", 4_000),
        _with_stages(from_memory("cuda", "one lane, batch 16", 2_000, *one_lane, "--batch", "16"), "device_seconds"),
        from_memory("cuda", "one lane, batch 1", 500, *one_lane, "--batch", "1"),
        from_memory("cpu", "all threads", 16 * context.machine.threads),
        _with_stages(from_memory("cpu", "one thread", 16, "--threads", "1"), "host_seconds"),
    ]


def _with_stages(job: Job, key: str) -> Job:
    def measure() -> list[Sample]:
        [sample] = job.measure()
        seconds = {module["name"]: module[key] for module in sample.report["modules"]}
        stages = ", ".join(f"{stage} {1e6 * seconds[stage] / sample.report['events']:,.0f}" for stage in _STAGES)
        return [Sample(sample.work, sample.way, sample.rate, f"µs an event: {stages}", sample.report)]

    return Job(job.name, job.backend, measure)


def copies_of_event(context: Context, count: int) -> Path:
    """Return a folder in which the first event stands under that many numbers."""
    folder = context.data / "trackml"
    if not any(folder.glob("event*-cells.csv*")):
        raise BenchmarkError(f"{folder} has no event; name the test data folder with --data or SLUICE_TEST_DATA")
    copies = context.scratch / f"trackml-{count}"
    if not copies.exists():
        copies.mkdir()
        event = min(folder.glob("event*-cells.csv*")).name.partition("-")[0]
        for file in folder.glob("detectors.csv*"):
            (copies / file.name).symlink_to(file.resolve())
        for file in folder.glob(f"{event}-*"):
            for number in range(count):
                (copies / file.name.replace(event, f"event{number:09}")).symlink_to(file.resolve())
    return copies


def _repeating_config(context: Context) -> Path:
    """Return the pipeline without truth and writers. Each event must give as many results as on `cpu`."""
    path = context.scratch / "pixel.toml"
    if path.exists():
        return path
    output = context.scratch / "pixel-once"
    context.sluice.run([CONFIG, copies_of_event(context, 1), "-o", output, "--backend", "cpu"])
    ready = tomllib.loads(CONFIG.read_text())["modules"]
    modules: dict[str, dict[str, Any]] = {name: ready[name] for name in _CONDITIONS + _STAGES}
    modules["check"] = {
        "type": "PixelCheck",
        "hits": "hits.hits",
        "tracks": "tracks.tracks",
        "track_hits": "tracks.track_hits",
        "vertices": "vertices.vertices",
        "counts": [_count_rows(output / f"{name}.csv") for name in ("hits", "tracks", "vertices")],
    }
    return write_config(path, {"type": "TrackMLRepeater"}, modules)


def write_config(path: Path, source: dict[str, Any], modules: dict[str, dict[str, Any]]) -> Path:
    """Write a pipeline whose values are numbers, texts and lists, which JSON spells as TOML does. Return `path`."""
    tables = {"source": source, **{f"modules.{name}": module for name, module in modules.items()}}
    lines = [f"{name}.{key} = {json.dumps(value)}\n" for name, table in tables.items() for key, value in table.items()]
    path.write_text("".join(lines))
    return path


def _count_rows(path: Path) -> int:
    with path.open(newline="") as file:
        return sum(1 for _ in csv.DictReader(file))
