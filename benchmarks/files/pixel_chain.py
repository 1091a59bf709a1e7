"""The pixel chain, from TrackML's gzip files to CSV, and from Arrow to tracks in Parquet."""

import tomllib
from pathlib import Path
from typing import Any

from benchmarks.files.inputs import hard_links
from benchmarks.files.rows import BACKENDS, new_path, run_sluice, sluice_row
from benchmarks.jobs import Context, Job
from benchmarks.pixel import CONFIG, copies_of_event, write_config
from benchmarks.programs import Report, run_program

_GZIP_EVENTS = 160
_EVENTS_PER_ARROW_FILE = 64
# So that the job lasts about as long on either back end.
_ARROW_FILES = {"cuda": 48, "cpu": 8}
_WRITER = "write_tracks"


def jobs(context: Context) -> list[Job]:
    """Return Sluice's rows."""

    def from_gzip(backend: str) -> Report:
        events = context.scaled(_GZIP_EVENTS)
        with new_path(context, "results") as output:
            return run_sluice(context, [CONFIG, copies_of_event(context, events), "-o", output], backend, events)

    def from_arrow(backend: str) -> Report:
        events = context.scaled(_EVENTS_PER_ARROW_FILE)
        files = hard_links(_arrow_file(context, events), _ARROW_FILES[backend])
        with new_path(context, "tracks.parquet") as output:
            return run_sluice(context, [_tracks_config(context), *files, "-o", output], backend, events * len(files))

    works = {"pixel, gzip to CSV": from_gzip, "pixel, Arrow to tracks in Parquet": from_arrow}
    return [sluice_row(work, backend, run) for work, run in works.items() for backend in BACKENDS]


def _arrow_file(context: Context, events: int) -> Path:
    """Return the events as Arrow. The program under test writes them, so they are not kept for another run."""
    path = context.scratch / "pixel-events.arrow"
    if not path.exists():
        run_program([context.build / "bin" / "sluice", "convert", copies_of_event(context, events), path])
    return path


def _tracks_config(context: Context) -> Path:
    """Return the pipeline with only the modules that the writer of the tracks needs."""
    config = tomllib.loads(CONFIG.read_text())
    modules = config["modules"]
    modules[_WRITER]["path"] = "tracks.parquet"
    needed = _needed_by(_WRITER, modules)
    kept = {name: module for name, module in modules.items() if name in needed}
    return write_config(context.scratch / "pixel-tracks.toml", config["source"], kept)


def _needed_by(name: str, modules: dict[str, dict[str, Any]]) -> set[str]:
    """Return the module and all that it reads from, directly or not."""
    values = [value for key, value in modules[name].items() if key not in {"type", "path", "columns"}]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    makers = {item.partition(".")[0] for item in items if isinstance(item, str)} & modules.keys()
    return {name}.union(*(_needed_by(maker, modules) for maker in makers))
