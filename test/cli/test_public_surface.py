"""The manual lists exactly the names that users get, so that none becomes public by accident."""

import ast
import re

import pytest

TYPE = re.compile(r"(?:(?:class|struct|enum class|concept|using) (?:SLUICE_API |\[\[\w+\]\] )*|SLUICE_TABLE\()(\w+)")
FUNCTION_OR_CONSTANT = re.compile(r"\b(?!decltype|operator)(\w+)(?:\(| =|\{)")


def public_names(header):
    """What a formatted header declares directly in a namespace that is no `detail`, without the leading `sluice::`."""
    names = set(re.findall(r"#define (?!SLUICE_DETAIL|SLUICE_API)(\w+)", header))
    scopes = []
    for line in re.sub(r" *//.*", "", header).splitlines():
        indent = "  " * len(scopes)
        if opened := re.fullmatch(indent + r"namespace ([\w:]+) \{", line):
            scopes.append(opened[1])
        elif scopes and line == indent[2:] + "}":
            scopes.pop()
        elif scopes and re.match(indent + r"(?!template|requires|static_assert|(class|struct) \w+;)[\w\[]", line):
            name = TYPE.match(line.strip()) or FUNCTION_OR_CONSTANT.search(line)
            path = "::".join([*scopes, name[1]]).split("::") if name else []
            if path[:1] == ["sluice"] and "detail" not in path:
                names.add("::".join(path[1:]))
    return names


@pytest.fixture(scope="module")
def listed(sluice):
    rows = re.findall(r"^\| `([\w./]+)` \| (.*) \|$", (sluice.root / "docs" / "public.md").read_text(), re.MULTILINE)
    return {part: set(re.findall(r"`([\w:-]+)`", names)) for part, names in rows}


def test_the_scan_tells_public_names_from_others():
    header = """
#define SLUICE_THING 1
namespace sluice {
  class Elsewhere;
  namespace detail {
    struct Hidden {};
  }  // namespace detail
  template <class T>
  struct SLUICE_API Shown {
    void member();
  };
  inline constexpr int most = 1;
  namespace inner {
    int count(int from);
  }
}  // namespace sluice
"""
    assert public_names(header) == {"SLUICE_THING", "Shown", "most", "inner::count"}


def test_the_names_in_headers_are_listed(sluice, listed):
    found = {}
    for top in ("HeterogeneousCore", "DataFormats"):
        for header in (sluice.root / top).glob("*/interface/*.h"):
            found.setdefault(f"{top}/{header.parts[-3]}", set()).update(public_names(header.read_text()))
    assert {part: names for part, names in listed.items() if "/" in part and not part.startswith("plugins")} == found


def test_the_names_in_python_are_listed(sluice, listed):
    for file in (sluice.root / "python" / "sluice").glob("*.py"):
        if file.stem == "__init__" or not file.stem.startswith("_"):
            exported = ast.literal_eval(re.search(r"__all__ = (\[.*?\])", file.read_text(), re.DOTALL)[1])
            assert listed[f"sluice.{file.stem}".removesuffix(".__init__")] == set(exported), file


def test_the_module_types_are_listed(sluice, listed):
    found = {}
    for file in (sluice.root / "plugins").glob("*/src/**/*.c[cu]"):
        for name in re.findall(r"SLUICE_MODULE\(\s*(\w+),", file.read_text()):
            found.setdefault("/".join(file.relative_to(sluice.root).parts[:2]), set()).add(name)
    assert {part: names for part, names in listed.items() if part.startswith("plugins/")} == found


def test_each_command_and_flag_is_in_the_manual(sluice):
    manual = "".join(page.read_text() for page in (sluice.root / "docs").glob("*.md"))
    commands = re.findall(r"^  (\w+)  ", sluice("--help").stdout.partition("Subcommands:")[2], re.MULTILINE)
    assert "run" in commands
    for command in commands:
        assert f"`sluice {command}" in manual
        flags = set(re.findall(r"--[a-z][\w-]*", sluice(command, "--help").stdout)) - {"--help"}
        assert {flag for flag in flags if not re.search(rf"{flag}\b", manual)} == set(), command
