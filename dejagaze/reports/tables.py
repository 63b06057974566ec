"""Numbers as text, and tables of them, alike in the terminal and in a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Result = Mapping[str, Any]

MISSING = "-"
SIMULATED = "Simulated gaze: these figures check the software and are no evidence about people."


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """The leading columns that hold words. The others hold numbers, and align right."""

    def lines(self) -> list[str]:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [
            "  ".join(
                cell.ljust(width) if index < self.text_columns else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]


def number(value: float | None, style: str = ".3f") -> str:
    return MISSING if value is None else format(value, style)


def with_interval(value: float | None, interval: Sequence[float] | None, style: str = ".3f") -> str:
    if value is None or interval is None or None in interval:
        return number(value, style)
    return f"{value:{style}} [{interval[0]:{style}}, {interval[1]:{style}}]"


def with_sd(mean: float | None, sd: float | None, style: str = ".3f") -> str:
    return number(mean, style) if sd is None else f"{number(mean, style)} ({sd:{style}})"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tallied(reasons: Mapping[str, int]) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in reasons.items())


def exclusions(result: Result) -> list[str]:
    lines = []
    for entry in result["excluded"]:
        counts = {name: count for name, count in entry.items() if name not in ("reason", "unknown")}
        classes = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        unknown = f", {entry['unknown']:,} of unknown class" if entry["unknown"] else ""
        text = classes + unknown if any(counts.values()) else counted(entry["unknown"], "viewing")
        lines.append(f"Excluded, {entry['reason']}: {text}.")
    return lines


def participants(result: Result) -> str:
    return counted(result["participants"], "simulated " * result["simulated"] + "participant")


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
