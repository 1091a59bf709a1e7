"""Throughput, latency and memory against threads and batch size."""

import dataclasses
import json
import statistics
from pathlib import Path

from benchmarks.programs import Report
from validation import plots
from validation.findings import Check, Picture, Section, Verdict
from validation.pipelines import Pipeline
from validation.running import RunError, Side

_BATCHES = [1, 8, 64, 512]
_TRACED_BATCHES = 100


def median_latency(trace: Path) -> float:
    """Return the seconds from a batch's claim to the end of the last thing that is done for it."""
    batches: dict[int, list[float]] = {}
    for span in json.loads(trace.read_text())["traceEvents"]:
        if span["ph"] == "X" and span.get("args", {}).get("events"):
            batches.setdefault(span["args"]["first_place"], []).extend([span["ts"], span["ts"] + span["dur"]])
    return statistics.median(max(times) - min(times) for times in batches.values()) / 1e6


@dataclasses.dataclass(frozen=True)
class _Timer:
    side: Side
    pipeline: Pipeline
    seconds: float
    scratch: Path

    def run(self, events: int, *flags: str | Path) -> Report:
        arguments = dataclasses.replace(self.pipeline, events=events).arguments(self.scratch / "timed")
        return self.side.run([*arguments, *flags], self.scratch / "report.json")[1]

    def run_steadily(self, *flags: str) -> Report:
        """Run more and more events, until the job lasts long enough."""
        report = self.run(16, *flags)
        while report["seconds"] < self.seconds:
            growth = min(1.5 * self.seconds / report["seconds"], 100)
            report = self.run(round(report["events"] * growth), *flags)
        return report

    def latency(self, batch: int, events: int) -> float:
        trace = self.scratch / "trace.json"
        self.run(max(batch, min(events, _TRACED_BATCHES * batch)), "--batch", str(batch), "--trace", trace)
        return median_latency(trace)


def _rate(report: Report) -> float:
    return float(report["warm_events_per_second"] or report["events_per_second"])


def _scan(timer: _Timer, threads: int) -> list[dict[int, float]]:
    counts = sorted({threads, *(2**power for power in range(threads.bit_length()))})
    by_batch = {batch: timer.run_steadily("--batch", str(batch)) for batch in _BATCHES}
    return [
        {count: _rate(timer.run_steadily("--threads", str(count))) for count in counts},
        {batch: _rate(report) for batch, report in by_batch.items()},
        {batch: timer.latency(batch, report["events"]) for batch, report in by_batch.items()},
        {batch: max(report["peak_device_bytes"], 1) for batch, report in by_batch.items()},
    ]


def measure(sides: dict[str, Side], pipelines: list[Pipeline], threads: int, seconds: float, scratch: Path) -> Section:
    """Scan the pipelines that generate their events. Only a job that fails is a failure: a rate has no verdict."""
    section = Section(
        "Speed",
        f"Each point is one job of at least {seconds:g} s, after its warm-up. Latency is the median time of a batch in "
        "a traced job at full load, from its claim to its last step. A rate has no verdict.",
    )
    labels = [
        ("events per second", "threads"),
        ("events per second", "batch size"),
        ("latency in seconds", "batch size"),
        ("peak bytes of products and scratch", "batch size"),
    ]
    for pipeline in (pipeline for pipeline in pipelines if pipeline.events and not pipeline.inputs):
        scans = {}
        for name, side in sides.items():
            check = f"{pipeline.name} on {name}"
            if side.backend == "emulated":
                section.checks.append(Check(check, Verdict.NOT_RUN, "its speed says nothing of a GPU's"))
                continue
            try:
                scans[name] = _scan(_Timer(side, pipeline, seconds, scratch), threads)
            except RunError as error:
                section.checks.append(error.as_check(check))
            else:
                best = max(*scans[name][0].values(), *scans[name][1].values())
                section.checks.append(Check(check, Verdict.PASSED, f"up to {best:,.0f} events a second"))
        panels = [(*label, {name: scan[place] for name, scan in scans.items()}) for place, label in enumerate(labels)]
        if scans:
            section.exhibits.append(Picture(pipeline.name, plots.scans(panels)))
    return section
