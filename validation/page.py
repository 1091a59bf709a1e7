"""The findings as one HTML page that needs no other file."""

import base64
from html import escape

from validation.findings import Check, Picture, Section, Table, overall, summary

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 75rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d0d7de }
p { max-width: 50rem }
table { border-collapse: collapse; margin: .5rem 0 1rem }
th, td { padding: .2rem .8rem; text-align: left; vertical-align: top; border-bottom: 1px solid #eaeef2;
         overflow-wrap: normal }
.numbers td + td, .numbers th + th { text-align: right; font-variant-numeric: tabular-nums }
.wide { overflow-x: auto }
.verdict { padding: 0 .5em; border-radius: .3em; white-space: nowrap; background: #eaeef2 }
.passed { background: #dafbe1; color: #116329 }
.failed { background: #cf222e; color: #fff }
summary { cursor: pointer; font-weight: 600; margin: .4rem 0 }
img { width: 100%; min-width: 50rem }
pre { white-space: pre-wrap; font-size: 12px; background: #f6f8fa; padding: .5rem }
"""


def _badge(word: str) -> str:
    return f'<span class="verdict {word.replace(" ", "-")}">{word}</span>'


def _check(check: Check) -> str:
    log = f"<pre>{escape(check.log)}</pre>" if check.log else ""
    cells = [_badge(check.verdict.value), escape(check.name), escape(check.detail) + log]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _exhibit(exhibit: Picture | Table) -> str:
    if isinstance(exhibit, Picture):
        source = "data:image/svg+xml;base64," + base64.b64encode(exhibit.svg).decode()
        body, is_open = f'<img alt="{escape(exhibit.title)}" src="{source}">', exhibit.is_open
    else:
        tags = ["th", *["td"] * (len(exhibit.rows) - 1)]
        rows = [
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(tags, exhibit.rows, strict=True)
        ]
        body, is_open = '<table class="numbers">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>", True
    title = f"<summary>{escape(exhibit.title)}</summary>"
    return f'<details{" open" * is_open}>{title}<div class="wide">{body}</div></details>'


def _section(section: Section) -> list[str]:
    return [
        f"<h2>{escape(section.title)}</h2>",
        f"<p>{escape(section.method)}</p>",
        '<div class="wide"><table>',
        *map(_check, section.checks),
        "</table></div>",
        *map(_exhibit, section.exhibits),
    ]


def render(sections: list[Section], circumstances: str) -> str:
    """Return the page."""
    verdict = overall(sections).value
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Sluice validation: {verdict}</title><style>{_STYLE}</style>",
            f"<h1>Sluice validation {_badge(verdict)}</h1>",
            f"<p>{summary(sections)}.<br>{escape(circumstances)}</p>",
            *(line for section in sections for line in _section(section)),
            "</html>\n",
        ]
    )
