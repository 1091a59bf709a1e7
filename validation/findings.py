"""What the stages find, before it becomes a page."""

import dataclasses
import enum


class Verdict(enum.Enum):
    """Its value is what the page says."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not run"


@dataclasses.dataclass(frozen=True)
class Check:
    """`log` is shown as it is, under the one line of `detail`."""

    name: str
    verdict: Verdict
    detail: str = ""
    log: str = ""


@dataclasses.dataclass(frozen=True)
class Picture:
    """One that is not open shows only its title, until it is clicked."""

    title: str
    svg: bytes
    is_open: bool = True


@dataclasses.dataclass(frozen=True)
class Table:
    """The first row is the header."""

    title: str
    rows: list[list[str]]


@dataclasses.dataclass
class Section:
    """All that one stage has to show."""

    title: str
    method: str
    checks: list[Check] = dataclasses.field(default_factory=list)
    exhibits: list[Picture | Table] = dataclasses.field(default_factory=list)


def count(sections: list[Section], verdict: Verdict) -> int:
    """Return how many checks have that verdict."""
    return sum(check.verdict is verdict for section in sections for check in section.checks)


def summary(sections: list[Section]) -> str:
    """Return the counts of all verdicts, in words."""
    return ", ".join(f"{count(sections, verdict)} {verdict.value}" for verdict in Verdict)


def overall(sections: list[Section]) -> Verdict:
    """Return the verdict on all checks together, of which at least one must have run."""
    if count(sections, Verdict.FAILED):
        return Verdict.FAILED
    return Verdict.PASSED if count(sections, Verdict.PASSED) else Verdict.NOT_RUN
