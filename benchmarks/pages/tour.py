"""Every address that answers GET, found from the URL configuration so that no page is forgotten."""

import html
import re
from collections.abc import Iterator
from typing import Any

from django.db import connection
from django.test import Client
from django.urls import get_resolver, reverse

from agents.llm.models import ModelCall
from agents.manager.models import Discovery, Memo, Review
from agents.models import SignalRow
from agents.reports.models import Report
from agents.rules.builtin import TREND
from agents.scout.models import Signal
from approvals.models import Proposal
from benchmarks.pages.history import ABROAD, ACCOUNTS, BUSIEST
from ledger.models import BookEntry
from trading_room.lab.models import Run, Sweep
from trading_room.lab.request import SweepRequest
from trading_room.replay import panel, sweep, walks

# These show a file, whatever the history.
OF_A_FILE = {"import_columns", "backup_file", "import_universe", "import_holdings", "import_history"}
TYPED = {
    "chat": ["q=매수", "q=없는말"],
    "chat_log": ["count=150"],
    "decisions": [f"q={BUSIEST}", "q=없는말", "agent=ticker&result=card"],
    "scorecard": ["agent=ticker", "fate=approved", "waiting"],
    "home": [f"span=all&account={account}" for account in ACCOUNTS],
    "stock_search": ["q=회사"],
    "stock_suggestions": ["company=회사"],
    "stock_candles": ["span=daily"],
}
LAST_PAGE = "page=999999"


def addresses(client: Client) -> list[str]:
    """Each page, each filter that it links to, and the last page of those that have several."""
    found = []
    for name, path in routes():
        if client.get(path).status_code == 405:  # a button
            continue
        queries = [query for query in _links(client, path) if "page=" not in query and "first=" not in query]
        for address in (path, *(f"{path}?{query}" for query in queries + TYPED.get(name, []))):
            found.append(address)
            if any("page=" in query for query in _links(client, address)):
                found.append(f"{address}{'&' if '?' in address else '?'}{LAST_PAGE}")
    return list(dict.fromkeys(found))


def _links(client: Client, address: str) -> list[str]:
    """The queries with which a page links to itself."""
    reply, path = client.get(address), re.escape(address.partition("?")[0])
    linked = re.findall(rf'(?:href|hx-get)="(?:{path})?\?([^"#]+)', "" if reply.streaming else reply.text)
    return [html.unescape(query) for query in linked if not query.endswith("=")]


def visit(client: Client, address: str) -> int:
    """Read the whole answer. Returns how many queries it took."""
    queries = []

    def count(execute: Any, *arguments: Any) -> Any:
        queries.append(arguments[0])
        return execute(*arguments)

    with connection.execute_wrapper(count):
        reply = client.get(address)
        reply.getvalue()
    if reply.status_code == 404:
        raise LookupError(f"{address} answered {reply.status_code}: give it an example in {__name__}")
    return len(queries)


def routes() -> Iterator[tuple[str, str]]:
    """Each name, with the path of an example."""
    examples = _examples()
    for route in get_resolver().url_patterns:
        if route.name not in OF_A_FILE:
            given = {"ticker": BUSIEST} | examples.get(route.name, {})
            arguments = {name: given.get(name, 1) for name in route.pattern.regex.groupindex}
            yield route.name, reverse(route.name, kwargs=arguments)
            if "ticker" in arguments:
                yield route.name, reverse(route.name, kwargs=arguments | {"ticker": ABROAD[0]})


def _sweep() -> Sweep:
    """A finished one. The demo has too few days for any."""
    if found := Sweep.objects.first():
        return found
    asked = SweepRequest(rule=TREND.name, label=TREND.label, ranges={"fast": "10,20"})
    settings = sweep.settings_of(TREND, asked.ranges)
    result = sweep.Sweep.of(panel.lay_out(walks.daily(2, 300)), TREND, settings).run()
    request = asked.model_dump(mode="json")
    return Sweep.objects.create(state=Run.State.DONE, request=request, settings=len(settings), result=result)


def _examples() -> dict[str, dict[str, Any]]:
    card = {"number": Proposal.objects.filter(status="filled").latest("pk").pk}
    report, signal = Report.objects.earliest("pk"), Signal.objects.latest("pk")
    issue = {"kind": report.kind, "last": report.last}
    return {
        **dict.fromkeys(("card", "chain"), card),
        **dict.fromkeys(("report", "report_download", "report_rewrite"), issue),
        "book_entry": {"kind": "deposit"},
        "book_reversal": {"version": BookEntry.objects.filter(order=None).latest("pk").pk},
        "call": {"number": ModelCall.objects.latest("pk").pk},
        "discovery_run": {"number": Discovery.objects.latest("pk").pk},
        "lab_run": {"pk": Run.objects.latest("pk").pk},
        "lab_sweep": {"pk": _sweep().pk},
        "memo": {"number": Memo.objects.latest("pk").pk},
        "review": {"number": Review.objects.latest("pk").pk},
        "scout_channel": {"name": signal.message.channel.name},
        "scout_signal": {"pk": signal.pk},
        "signal": {"signal": SignalRow.objects.latest("pk").pk},
    }
