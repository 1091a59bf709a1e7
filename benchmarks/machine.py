"""The hardware on which the figures are taken."""

import dataclasses
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Machine:
    """The processor, the threads that this process may use, and the card, if Sluice can use one."""

    cpu: str
    threads: int
    gpu: str | None


def describe_machine(*, has_gpu: bool) -> Machine:
    """Look up the names of this machine's processor and card."""
    return Machine(_cpu_name(), len(os.sched_getaffinity(0)), _gpu_name() if has_gpu else None)


def _cpu_name() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def _gpu_name() -> str:
    names: list[str] = []
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        if answer.returncode == 0:
            names = answer.stdout.splitlines()
    return ", ".join(names) or "an NVIDIA GPU"
