"""A pipeline and its report, as a notebook shows them."""

import graphlib
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from sluice import _core
from sluice._functions import Function

_BOX_HEIGHT, _ROW_HEIGHT, _GAP, _LETTER_WIDTH = 40, 76, 16, 8


class Report(dict[str, Any]):
    """The counts of a run."""

    def _repr_html_(self) -> str:
        rate = f", {self['events'] / self['seconds']:,.0f} a second" if self["seconds"] else ""
        skipped = f"; {self['events_skipped']:,} were skipped" if self["events_skipped"] else ""
        rows = [
            [
                m["name"],
                m["type"],
                f"{m['events']:,}",
                f"{m['rejected']:,}",
                f"{m['host_seconds']:.3f}",
                f"{m['device_seconds']:.3f}",
                m["recording"],
            ]
            for m in self["modules"]
        ]
        head = ["module", "type", "events", "rejected", "host s", "device s", "recorded"]
        return (
            f"<p>{self['events']:,} events on {self['backend']} in {self['seconds']:.3f} s{rate}{skipped}.</p>"
            f"<table>{_row('th', head)}{''.join(_row('td', row) for row in rows)}</table>"
        )


def pipeline_html(configuration: _core.Configuration, functions: Mapping[str, Function], report: Report | None) -> str:
    """Draw the modules, each below those that it reads, and add the report. It works on an unfinished pipeline too."""
    types = {name: configuration.text(name, "type") or "" for name in configuration.modules()}
    makers = {name: _makers_of(configuration, name, types[name], functions.get(name)) & types.keys() for name in types}
    depths = dict.fromkeys(types, 0)
    try:
        for name in graphlib.TopologicalSorter(makers).static_order():
            depths[name] = max((depths[maker] + 1 for maker in makers[name]), default=0)
    except graphlib.CycleError:
        depths = {name: place for place, name in enumerate(types)}
    width = _LETTER_WIDTH * max(map(len, [*types, *types.values()])) + _GAP
    rows = [[name for name in types if depths[name] == depth] for depth in range(max(depths.values()) + 1)]
    places = {
        name: (1 + place * (width + _GAP), 1 + depth * _ROW_HEIGHT)
        for depth, row in enumerate(rows)
        for place, name in enumerate(row)
    }
    right = max(map(len, rows)) * (width + _GAP)
    shapes = [_edge(places[maker], places[name], width) for name in types for maker in sorted(makers[name])]
    shapes += [_box(name, types[name] or "from Python", *places[name], width) for name in types]
    graph = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + width}" height="{len(rows) * _ROW_HEIGHT}" '
        f'font-family="sans-serif" font-size="13" text-anchor="middle">{"".join(shapes)}</svg>'
    )
    return f"<div>{graph}{report._repr_html_() if report else ''}</div>"


def _makers_of(configuration: _core.Configuration, name: str, type_name: str, function: Function | None) -> set[str]:
    try:
        keys = ["only_if", *function.inputs] if function else configuration.describe(name, type_name)[3]
    except _core.ConfigError:
        return set()
    values = {key: setting[0] for key, setting in configuration.settings(name).items()}
    values = {**(function.inputs if function else {}), **values}
    references = [
        item
        for key in keys
        if key in values
        for item in (values[key] if isinstance(values[key], list) else [values[key]])
    ]
    return {str(reference).rpartition("=")[2].partition(".")[0] for reference in references}


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _box(name: str, type_name: str, x: int, y: int, width: int) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{_BOX_HEIGHT}" rx="5" fill="#e8f0fa" stroke="#4a6f9b"/>'
        f'<text x="{x + width / 2}" y="{y + 17}" font-weight="bold" fill="#111">{escape(name)}</text>'
        f'<text x="{x + width / 2}" y="{y + 33}" fill="#444">{escape(type_name)}</text>'
    )


def _edge(start: tuple[int, int], end: tuple[int, int], width: int) -> str:
    x0, y0, x1, y1 = start[0] + width / 2, start[1] + _BOX_HEIGHT, end[0] + width / 2, end[1]
    # One that passes other rows bends around the boxes between.
    bend = 0.8 * width if y1 - y0 > _ROW_HEIGHT else 0
    curve = f"M{x0},{y0} C{x0 + bend},{y0 + 18} {x1 + bend},{y1 - 24} {x1},{y1 - 6}"
    return f'<path d="{curve}" fill="none" stroke="#888"/><path d="M{x1},{y1} l-4,-7 h8 z" fill="#888"/>'
