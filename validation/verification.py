"""The pipelines under `sluice verify`."""

from pathlib import Path

from validation.findings import Check, Section
from validation.pipelines import Pipeline
from validation.running import check_command

_METHOD = (
    "Each pipeline runs with every access of its kernels watched, and then on each back end, in other orders and "
    "batches, and with both ways of recording. All of these must give the same products."
)


def verify(build: Path, pipelines: list[Pipeline]) -> Section:
    """Look for the mistakes in modules that would show on a GPU."""

    def check(pipeline: Pipeline) -> Check:
        command = [build / "bin" / "sluice", "verify", *pipeline.job]
        return check_command(f"verify: {pipeline.name}", command, pipeline.obstacle)

    return Section("Watched kernels", _METHOD, list(map(check, pipelines)))
