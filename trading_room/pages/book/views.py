from collections.abc import Callable, Mapping

from django import forms
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from approvals import intake
from approvals.chat.describe import entry_line
from approvals.core.cards import Card
from approvals.entries import reversal
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.records import load_book
from market import listing
from trading_room.pages.book.forms import ENTRY_FORMS, MemoForm
from trading_room.pages.paging import long_page
from trading_room.pages.scope import Scope

PAGE_SIZE = 50
FILTERS = {
    "": ("전체", tuple(EntryKind)),
    "trades": ("매매", (EntryKind.BUY, EntryKind.SELL)),
    "cash": (
        "입출금",
        (
            EntryKind.DEPOSIT,
            EntryKind.WITHDRAWAL,
            EntryKind.ADJUSTMENT,
            EntryKind.FEE,
            EntryKind.TAX,
            EntryKind.EXCHANGE,
            EntryKind.TRANSFER,
        ),
    ),
    "dividends": ("배당·이자", (EntryKind.DIVIDEND, EntryKind.INTEREST)),
    "shares": ("입출고·분할", (EntryKind.HOLDING, EntryKind.SPLIT, EntryKind.WRITE_OFF)),
}
FORM_TITLES = {kind: form.title for kind, form in ENTRY_FORMS.items()}


def entries(request: HttpRequest) -> HttpResponse:
    shown = wanted if (wanted := request.GET.get("show", "")) in FILTERS else ""
    scope = Scope(request)
    rows = scope.entries().filter(kind__in=FILTERS[shown][1]).order_by("-at", "-version")
    page = long_page(request, rows, PAGE_SIZE)
    names = listing.names(row.ticker for row in page)
    context = {
        "scope": scope,
        "book": scope.book(book := load_book()),
        "owing": scope.owing(book),
        "costs": scope.entries().aggregate(fee=Sum("fee", default=0), tax=Sum("tax", default=0)),
        "page": page,
        "rows": [(row, row.entry, names[row.ticker], scope.accounts.get(row.account)) for row in page],
        "filters": {key: label for key, (label, _) in FILTERS.items()},
        "shown": shown,
        "titles": FORM_TITLES,
    }
    return render(request, "book/entries.html", context)


def new_entry(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in ENTRY_FORMS:
        raise Http404
    form = ENTRY_FORMS[kind](request.POST or None)
    scope = Scope(request)
    hidden = {"exchange": not form.shows_dollars, "transfer": len(scope.in_use) < 2}
    titles = {key: title for key, title in FORM_TITLES.items() if not hidden.get(key)}
    form.initial["account"] = scope.id
    if kind == "exchange" and len(owing := scope.owing(load_book())) == 1:
        form.initial.update(account=owing[0][0].id, dollars=owing[0][1].amount)
    context = {
        "scope": scope,
        "title": form.title,
        "explanation": form.explanation,
        "titles": titles,
        "kind": kind,
    }
    return _raise_or_ask(request, form, form.raise_card, context)


def reverse_entry(request: HttpRequest, version: int) -> HttpResponse:
    row = get_object_or_404(BookEntry, version=version, reverses=None)
    entry = row.entry
    form = MemoForm(request.POST or None)
    context = {
        "title": "기록 취소",
        "explanation": "장부는 고칠 수 없습니다. 원래 기록은 남기고, 정반대의 기록을 하나 더 적습니다. 주문은 나가지 않습니다.",
        "entry": entry,
        "line": entry_line(entry, listing.names([entry.ticker])),
    }

    def raise_card() -> Card:
        return intake.submit(reversal(row, form.cleaned_data["memo"]))

    return _raise_or_ask(request, form, raise_card, context)


def _raise_or_ask(
    request: HttpRequest, form: forms.Form, raise_card: Callable[[], Card], context: Mapping[str, object]
) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect("card", raise_card().number)
        except Problem as problem:
            form.add_error(None, str(problem))
    return render(request, "book/form.html", {"form": form, **context})
