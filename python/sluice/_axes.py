"""The axes of a histogram, from the arguments that users give."""

import dataclasses
import numbers
from collections.abc import Sequence
from typing import Any

from sluice._settings import to_setting


@dataclasses.dataclass(frozen=True)
class Axis:
    """`keys` are those of the module `Histogram`, without the name of the axis before them."""

    name: str
    label: str
    keys: dict[str, Any]

    def for_hist(self) -> Any:
        """Return it as hist has it."""
        import hist

        if "categories" in self.keys:
            return hist.axis.IntCategory(self.keys["categories"], name=self.name, label=self.label)
        if "edges" in self.keys:
            return hist.axis.Variable(self.keys["edges"], name=self.name, label=self.label)
        return hist.axis.Regular(self.keys["bins"], *self.keys["range"], name=self.name, label=self.label)


def axes_of(values: Sequence[str], bins: Any, ranges: Any, categories: Any, labels: Any) -> list[Axis]:
    """With several values, each of the other arguments has an item for each, or is one number or None for all."""
    given = {"bins": bins, "range": ranges, "categories": categories, "label": labels}
    each = [_for_each(key, argument, len(values)) for key, argument in given.items()]
    return [_axis(*arguments) for arguments in zip("xyz", values, *each, strict=False)]


def _for_each(key: str, argument: Any, count: int) -> Sequence[Any]:
    if count == 1 or argument is None or isinstance(argument, numbers.Integral):
        return [argument] * count
    if isinstance(argument, str) or len(argument) != count:
        raise ValueError(f"{key} needs an item for each of the {count} axes, and is {argument!r}")
    return list(argument)


def _axis(name: str, value: str, bins: Any, ends: Any, categories: Any, label: str | None) -> Axis:
    keys: dict[str, Any]
    if categories is not None and ends is None and (bins is None or isinstance(bins, numbers.Integral)):
        keys = {"categories": [int(item) if isinstance(item, bool) else item for item in to_setting(name, categories)]}
    elif categories is None and ends is None and bins is not None and not isinstance(bins, numbers.Number):
        keys = {"edges": to_setting("bins", bins)}
    elif categories is None and ends is not None and (bins is None or isinstance(bins, numbers.Integral)):
        keys = {"bins": 100 if bins is None else int(bins), "range": to_setting("range", ends)}
    else:
        raise ValueError(
            f"the axis of {value!r} needs a number of bins with range=(low, high), or edges as bins, or categories"
        )
    return Axis(name, value if label is None else label, keys)
