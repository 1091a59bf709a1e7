"""Jobs from file to file at default settings, each beside a baseline that does the least that the job needs."""

from benchmarks.files import histogram, pixel_chain, showers, whole_process
from benchmarks.jobs import Context, Job


def jobs(context: Context) -> list[Job]:
    """Return the baselines' and Sluice's rows."""
    return [job for part in (showers, histogram, pixel_chain, whole_process) for job in part.jobs(context)]
