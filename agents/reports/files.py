"""A written report as a file to hand over."""

import re
from datetime import date

from agents.reports.models import Report

LINK = re.compile(r"/reports/(weekly|monthly)/([\d-]{10})/")


def find(kind: str, last: str) -> Report | None:
    try:
        return Report.objects.filter(kind=kind, last=date.fromisoformat(last)).first()
    except ValueError:
        return None


def report_file(link: str) -> tuple[str, bytes] | None:
    """The name and content of the report announced with this link; None for any other link."""
    report = (found := LINK.fullmatch(link)) and find(*found.groups())
    return (report.file_name, report.html.encode()) if report else None
