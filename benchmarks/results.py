"""The figures of one run, as Markdown and as JSON."""

import dataclasses
import json
import statistics

from benchmarks.jobs import Sample
from benchmarks.machine import Machine


def format_number(value: float) -> str:
    """Round to three significant digits, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


class Results:
    """Collects samples. A row's figure is the median of its samples."""

    def __init__(self, machine: Machine) -> None:
        self.left_out: list[str] = []
        self.failures: list[str] = []
        self._machine = machine
        self._rows: dict[tuple[str, str], list[Sample]] = {}

    def add(self, sample: Sample) -> None:
        """Add a sample to its row."""
        self._rows.setdefault((sample.work, sample.way), []).append(sample)

    def to_markdown(self) -> str:
        """Return the table, under the machine's name and above what is missing from it."""
        machine = self._machine
        lines = [f"GPU: {machine.gpu or 'none'}. CPU: {machine.cpu}, {machine.threads} threads.", ""]
        lines += ["| work | run by | per second | ratio | notes |", "|---|---|--:|---|---|"]
        for row in map(_median, self._rows.values()):
            ratios = ", ".join(f"{format_number(ratio)} x {peer}" for peer, ratio in self._ratios(row).items())
            lines.append(f"| {row.work} | {row.way} | {format_number(row.rate)} | {ratios} | {row.note} |")
        for title, items in (("Left out, for want of a GPU:", self.left_out), ("Failed:", self.failures)):
            if items:
                lines += ["", title, "", *(f"- {item}" for item in items)]
        return "\n".join(lines)

    def to_json(self) -> str:
        """Return all that was measured, with each program's own report."""
        rows = []
        for samples in self._rows.values():
            row = _median(samples)
            rows.append(
                {
                    "work": row.work,
                    "way": row.way,
                    "rate": row.rate,
                    "ratios": self._ratios(row),
                    "samples": [dataclasses.asdict(sample) for sample in samples],
                }
            )
        machine = dataclasses.asdict(self._machine)
        document = {"machine": machine, "rows": rows, "left_out": self.left_out, "failures": self.failures}
        return json.dumps(document, indent=2)

    def _ratios(self, row: Sample) -> dict[str, float]:
        return {
            peer: row.rate / _median(self._rows[row.work, peer]).rate
            for peer in row.peers
            if (row.work, peer) in self._rows
        }


def _median(samples: list[Sample]) -> Sample:
    """Return the middle sample, the slower one of two, so that a row's notes belong to its figure."""
    rate = statistics.median_low(sample.rate for sample in samples)
    return next(sample for sample in samples if sample.rate == rate)
