"""One line of the `doctor` command's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["ok", "warning", "failed", "skipped"]  # skipped: optional, and not set up
    detail: str
    fix: str = ""
