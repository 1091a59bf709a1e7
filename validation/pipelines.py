"""The shipped pipelines and those of users, each with an input."""

import dataclasses
from pathlib import Path

import numpy as np

from benchmarks.programs import ROOT
from validation.running import RunError, run

NAMES = sorted(path.stem for path in (ROOT / "config").glob("*.toml"))


@dataclasses.dataclass(frozen=True)
class Pipeline:
    """It has either inputs, or a source that generates events. One without `output` only prints."""

    configuration: Path
    inputs: tuple[Path, ...] = ()
    events: int | None = None
    output: str | None = None

    @property
    def name(self) -> str:
        """What the page calls it."""
        return self.configuration.stem

    @property
    def obstacle(self) -> str | None:
        """Why it cannot run."""
        return next((f"there is no {path}" for path in self.inputs if not path.exists()), None)

    @property
    def job(self) -> list[str | Path]:
        """The arguments that give it its events."""
        return [self.configuration, *self.inputs, *(["--events", str(self.events)] if self.events else [])]

    def arguments(self, folder: Path) -> list[str | Path]:
        """Return those of `sluice run` that have it write into the folder."""
        return [*self.job, "-o", f"{folder}/{self.output}"] if self.output is not None else self.job


def of_user(program: Path, configuration: Path, inputs: list[Path], events: int | None, scratch: Path) -> Pipeline:
    """Return a pipeline of the user's own, whose writers are kept from their own paths."""
    pipeline = Pipeline(configuration, tuple(inputs), events)
    run([program, "check", *pipeline.job])
    redirected = dataclasses.replace(pipeline, output="")
    try:
        run([program, "check", *redirected.arguments(scratch)])
    except RunError as error:
        # After any other refusal its writers would overwrite the user's files.
        if "-o needs a writer with a path" not in error.log:
            raise
        return pipeline
    return redirected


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
    config = ROOT / "config"
    pipelines = [
        Pipeline(config / "adl.toml", (data / "cms" / "Run2012B_SingleMu-1000.parquet",), output=""),
        Pipeline(config / "chain.toml", events=300),
        Pipeline(config / "clue.toml", (hits,), output="clusters.csv"),
        Pipeline(config / "expression.toml", (hits,), output="hits.csv"),
        Pipeline(config / "pixel.toml", (data / "trackml",), output=""),
        Pipeline(config / "showers.toml", events=50),
        Pipeline(config / "slide.toml", (data / "tiff" / "CMU-1-Small-Region.svs",), output="stains.zarr"),
        Pipeline(config / "trigger.toml", events=200, output=""),
    ]
    return {pipeline.name: pipeline for pipeline in pipelines}
