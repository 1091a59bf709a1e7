"""Reads the frozen copy of 0.1's manual, and what today's `sluice modules` says in the same terms."""

import re
import tomllib
from pathlib import Path

FOLDER = Path(__file__).parent / "0.1"
SURFACE = tomllib.loads((FOLDER / "surface.toml").read_text())


def blocks(language):
    """The code blocks by their page and number, like `formats-0`."""
    return dict(re.findall(rf"## (\S+)\n\n```{language}\n(.*?)```", (FOLDER / "blocks.md").read_text(), re.DOTALL))


def describe_module(sluice, name):
    """Its keys, inputs and products. A column that it makes has a type, since readers in C++ bind to that."""
    text = sluice("modules", name).stdout
    keys = re.findall(r"^  (\w+): (.*)", text, re.MULTILINE)
    found = {
        "required": [key for key, form in keys if form.endswith("required")],
        "optional": [key for key, form in keys if not form.endswith("required")],
        "reads": [],
        "makes": re.findall(r"^  accumulates '(\w+)'", text, re.MULTILINE),
    }
    for verb, port, columns in re.findall(r"^  (makes|reads|may read)[^'\n]*'(\w+)' on the \w+: (.*)", text, re.M):
        typed = re.findall(r"(\w+) \((?:a )?([\w ]+)", columns)
        if verb == "makes":
            found["makes"] += [f"{port}.{column}:{kind.replace(' ', '-')}" for column, kind in typed] or [port]
        else:
            found["reads"] += [f"{port}.{column}" for column, _ in typed] or [port]
    return found
