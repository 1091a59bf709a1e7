"""Runs a pipeline for the exact sums of its accumulators: here, or by shards on an executor."""

import collections
import contextlib
import copy
import dataclasses
import subprocess
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sluice import _core, _lifetime
from sluice._environment import PROGRAM
from sluice._notebook import Report
from sluice._pipeline import Pipeline
from sluice._progress import ProgressBar
from sluice._run import Plan, Run

# With several for each worker, a slow one holds up little, and little is lost with one that dies.
_SHARDS_FOR_A_WORKER = 4
_WORKERS_ASSUMED = 8

_worker_workspace = _lifetime.Workspace()


def exact_sums(
    pipeline: Pipeline, workspace: _lifetime.Workspace, progress: bool | None
) -> tuple[dict[str, bytes], Report]:
    """Run it, and return the sums by "module.name", and its report."""
    run = Run(Plan(pipeline._configuration.copy(), [], [], True, [], progress), None, workspace)
    collections.deque(run.nothing(), maxlen=0)
    return run.job.sums(), Report(run.job.summary())


@dataclasses.dataclass(frozen=True)
class Shards:
    """`executor` is a `concurrent.futures.Executor` or a Dask `Client`."""

    executor: Any
    count: int | None

    def run(self, pipeline: Pipeline, paths: Mapping[str, str], progress: bool | None) -> dict[str, bytes]:
        """Return the sums of all shards. The writers' parts are joined into their `paths`."""
        with contextlib.ExitStack() as stack:
            folders = {name: stack.enter_context(_folder_for_parts(Path(path))) for name, path in paths.items()}
            count = self.count or _SHARDS_FOR_A_WORKER * self._workers()
            futures: collections.deque[Any] = collections.deque()
            stack.callback(_stop, futures)
            for index in range(count):
                shard = copy.copy(pipeline).set_job(shard=f"{index}/{count}")
                for name, folder in folders.items():
                    shard.set(name, path=Path(folder) / f"{index}-{Path(paths[name]).name}")
                futures.append(self.executor.submit(_run_shard, shard, list(folders.values()), uuid.uuid4()))
            total = _add_up(futures, progress)
            for name, folder in folders.items():
                _merge(folder, paths[name])
        return total

    def _workers(self) -> int:
        if hasattr(self.executor, "nthreads"):
            return sum(self.executor.nthreads().values()) or _WORKERS_ASSUMED
        return int(getattr(self.executor, "_max_workers", _WORKERS_ASSUMED))


def _stop(futures: Iterable[Any]) -> None:
    """Wait for those that have started, since they write into folders that are to be removed."""
    for started in [future for future in futures if not future.cancel()]:
        with contextlib.suppress(Exception):
            started.result()


def _run_shard(pipeline: Pipeline, folders: Iterable[str], _unique: uuid.UUID) -> tuple[dict[str, bytes], int]:
    """Dask would give equal arguments the result of an earlier pass, though the files may have changed."""
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise _core.Error(f"a worker does not see '{folder}'; a snapshot needs a folder that all workers share")
    sums, report = exact_sums(pipeline, _worker_workspace, False)
    return sums, report["events"]


def _add_up(futures: collections.deque[Any], progress: bool | None) -> dict[str, bytes]:
    """Take them in order, so that the failure of the earliest event is the one that is raised."""
    total: dict[str, bytes] = {}
    count, events = len(futures), 0
    with ProgressBar(progress) as bar:
        for done in range(1, count + 1):
            sums, own_events = futures[0].result()
            futures.popleft()
            total = {name: _core.add_sums(total[name], words) if total else words for name, words in sums.items()}
            events += own_events
            bar.show(events, events * count // done)
    return total


def _folder_for_parts(path: Path) -> tempfile.TemporaryDirectory[str]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(".parts", f"{path.name}.", path.parent, ignore_cleanup_errors=True)


def _merge(folder: str, path: str) -> None:
    done = subprocess.run([PROGRAM, "merge", folder, "-o", path], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise _core.Error(done.stderr.strip().removeprefix("sluice: "))
