"""The shipped pipelines, each with an input."""

import dataclasses
from pathlib import Path

import numpy as np

from benchmarks.programs import ROOT

NAMES = sorted(path.stem for path in (ROOT / "config").glob("*.toml"))


@dataclasses.dataclass(frozen=True)
class Pipeline:
    """It has either an input, or a source that generates `events`. One without `output` only prints."""

    name: str
    input: Path | None = None
    events: int | None = None
    output: str | None = None

    @property
    def obstacle(self) -> str | None:
        """Why it cannot run."""
        return f"there is no {self.input}" if self.input and not self.input.exists() else None

    def arguments(self, folder: Path) -> list[str | Path]:
        """Return those of `sluice run` that have it write into the folder."""
        words: list[str | Path] = [ROOT / "config" / f"{self.name}.toml"]
        words += [self.input] if self.input else ["--events", str(self.events)]
        return [*words, "-o", f"{folder}/{self.output}"] if self.output is not None else words


def _write_hits(path: Path) -> Path:
    dice = np.random.default_rng(1)
    events, showers, hits = 40, 30, 25
    centres = dice.uniform(-250, 250, (events * showers, 2)).repeat(hits, axis=0)
    places = centres + dice.normal(0, 3, centres.shape)
    layers = dice.integers(0, 10, events * showers).repeat(hits)
    columns = [np.arange(events).repeat(showers * hits), places, layers, dice.exponential(1, len(places))]
    np.savetxt(path, np.column_stack(columns), "%d,%.4f,%.4f,%d,%.3f", header="event,x,y,layer,weight", comments="")
    return path


def shipped(data: Path, scratch: Path) -> dict[str, Pipeline]:
    """Return them by name. Hits are made in `scratch`, and the other inputs lie in `data`."""
    hits = _write_hits(scratch / "hits.csv")
    pipelines = [
        Pipeline("adl", data / "cms" / "Run2012B_SingleMu-1000.parquet", output=""),
        Pipeline("chain", events=300),
        Pipeline("clue", hits, output="clusters.csv"),
        Pipeline("expression", hits, output="hits.csv"),
        Pipeline("pixel", data / "trackml", output=""),
        Pipeline("showers", events=50),
        Pipeline("slide", data / "tiff" / "CMU-1-Small-Region.svs", output="stains.zarr"),
        Pipeline("trigger", events=200, output=""),
    ]
    return {pipeline.name: pipeline for pipeline in pipelines}
