"""What jobs need when the interpreter ends or the process forks."""

import atexit
import contextlib
import dataclasses
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator

from sluice import _core


class Workspace:
    """The streams and memory that jobs leave for later ones, and the calls that are ready to run in them."""

    def __init__(self) -> None:
        self._core: _core.Workspace | None = None
        self.calls: dict[Hashable, _core.Call] = {}
        _process.workspaces.add(self)

    def for_job(self, configuration: _core.Configuration) -> _core.Workspace:
        """Return it for a job, whose configuration is fitted to what this process can run."""
        if _process.is_unusable:
            raise _core.Error(
                "this process was forked from one with a running job or a device in use; start it with 'spawn'"
            )
        if _process.lacks_workers:
            configuration.set(None, "threads", 1)
        _process.has_run_jobs = True
        self._core = self._core or _core.Workspace()
        return self._core

    def trim(self, most_bytes: int = 0) -> None:
        """Give back the memory that no job uses, if it holds more than that."""
        if (held := self._core) and held.held_bytes() > most_bytes:
            held.release_memory()

    def forget(self) -> tuple[object, ...]:
        """Have later jobs start anew, and return what it had."""
        had = (self._core, self.calls)
        self._core, self.calls = None, {}
        return had

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workspace, ()


@dataclasses.dataclass
class _Process:
    workspaces: weakref.WeakSet[Workspace] = dataclasses.field(default_factory=weakref.WeakSet)
    running: dict[_core.Run, Callable[[], None]] = dataclasses.field(default_factory=dict)
    has_run_jobs: bool = False
    is_ending: bool = False
    lacks_workers: bool = False
    is_unusable: bool = False


_process = _Process()


def forget_workspaces() -> None:
    """Have later jobs take their memory from the resources that are current then."""
    for workspace in list(_process.workspaces):
        workspace.forget()


@contextlib.contextmanager
def running(job: _core.Run, before_stopping: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Stop the job at the end of the scope, or of the interpreter."""
    _process.running[job] = before_stopping
    starter = threading.get_ident()
    is_abandoned = False
    try:
        end_daemon_thread()
        yield
    except GeneratorExit:
        is_abandoned = threading.get_ident() != starter and not _process.is_ending
        raise
    finally:
        if is_abandoned:
            # The collector may have closed it on one of that job's own threads.
            threading.Thread(target=_stop, args=[job]).start()
        else:
            _stop(job)


def end_daemon_thread() -> None:
    """End it quietly if the interpreter is ending, which stops its job for no fault of its own."""
    if _process.is_ending and threading.current_thread() is not threading.main_thread():
        raise SystemExit


def _stop(job: _core.Run) -> None:
    if before_stopping := _process.running.get(job):
        before_stopping()
        job.stop()
        _process.running.pop(job, None)


@atexit.register
def _stop_all() -> None:
    """No worker may ask for the GIL once the interpreter has begun to end."""
    _process.is_ending = True
    for job in list(_process.running):
        _stop(job)
    forget_workspaces()


def _note_fork() -> None:
    _process.lacks_workers = _process.has_run_jobs
    _process.is_unusable |= bool(_process.running) or _core.has_calls_in_flight() or _core.has_used_devices()
    _core.abandon([*_process.running, *(workspace.forget() for workspace in _process.workspaces)])
    _process.running.clear()


os.register_at_fork(after_in_child=_note_fork)
