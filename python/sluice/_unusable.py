"""Columns that hold no plain numbers."""

from typing import NamedTuple


class Unusable(NamedTuple):
    """Stands for a column that is left out. It is an error only where something needs that column."""

    cause: str
    has_nulls: bool = False
