from threading import Event

from agents.reports.files import report_file
from approvals.telegram import service as bot_service


def telegram(stop: Event) -> None:
    bot_service.run(stop, report_file)
