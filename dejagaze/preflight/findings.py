"""What the pre-flight check returns."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    """What was found and, unless all is well, the fix."""


class Checkup(Struct, frozen=True):
    ready: bool
    """Whether no check failed."""
    checks: list[Finding]
