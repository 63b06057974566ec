"""A report as sections of plain blocks, written as one HTML file that needs no network."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from dejagaze.reports.tables import SIMULATED, Result, Table
from dejagaze.shared.storage.new_paths import replaced_file


@dataclass(frozen=True)
class ReportImage:
    source: str
    """A data URI."""
    caption: str
    wide: bool
    """Whether it is drawn for the page's whole width, or for half."""


@dataclass(frozen=True)
class Folded:
    """A long table, shown on a click."""

    summary: str
    table: Table


Block = str | Table | Folded | list[ReportImage] | None
"""A paragraph, a table, pictures side by side, or nothing."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class KeyFigure:
    value: str
    label: str
    detail: str = ""


def software() -> str:
    return f"dejagaze {metadata.version('dejagaze')}"


def write_page(
    path: Path,
    result: Result,
    *,
    kind: str,
    overview: str,
    key_figures: Sequence[KeyFigure],
    sections: Sequence[Section],
) -> None:
    write_html(
        path,
        "page.html",
        kind=kind,
        name=result["data"],
        simulated=SIMULATED if result["simulated"] else None,
        warnings=result["warnings"],
        overview=overview,
        key_figures=key_figures,
        sections=[section for section in sections if any(section.blocks)],
    )


def write_html(path: Path, template: str, **values: object) -> None:
    templates = Environment(
        loader=PackageLoader("dejagaze.reports", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["table"] = lambda block: isinstance(block, Table)
    templates.tests["folded"] = lambda block: isinstance(block, Folded)
    html = templates.get_template(template).render(software=software(), **values)
    with replaced_file(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
