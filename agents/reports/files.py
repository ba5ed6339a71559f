"""A written report as a file to hand over."""

import re
from datetime import date

from agents.reports.models import Report

LINK = re.compile(r"/reports/(weekly|monthly)/(\d{4}-\d\d-\d\d)/")


def report_at(link: str) -> Report | None:
    if not (found := LINK.fullmatch(link)):
        return None
    try:
        last = date.fromisoformat(found[2])
    except ValueError:
        return None
    return Report.objects.filter(kind=found[1], last=last).first()


def report_file(link: str) -> tuple[str, bytes] | None:
    """The name and content of the report announced with this link; None for any other link."""
    report = report_at(link)
    return (report.file_name, report.html.encode()) if report else None
