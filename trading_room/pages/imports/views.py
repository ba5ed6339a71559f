"""Upload, preview, confirm. Nothing is stored before the last."""

from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from installation import clock, tasks
from installation.problems import Problem
from ledger import plans, records
from market import listing
from market.bars import moment_of
from market.files.universe import read_universe
from trading_room.imports import uploads
from trading_room.imports.directory import code_for, enlist, load_directory
from trading_room.pages.imports import statements
from trading_room.pages.imports.forms import HistoryForm, HoldingsForm, UniverseForm, content_of

FORMS = {"universe": UniverseForm, "holdings": HoldingsForm, "history": HistoryForm}
PAGE_SIZE = 100

Preview = Callable[[HttpRequest, UUID], HttpResponse]


def choose(request: HttpRequest) -> HttpResponse:
    forms = {kind: form(prefix=kind) for kind, form in FORMS.items()}
    if (kind := request.POST.get("kind", "")) in FORMS:
        form = forms[kind] = FORMS[kind](request.POST, request.FILES, prefix=kind)
        if form.is_valid():
            address = reverse(f"import_{kind}", args=[uploads.keep(content_of(form))])
            given = {"ticker": form.cleaned_data.get("ticker"), "account": request.GET.get("account")}
            query = urlencode({key: value for key, value in given.items() if value})
            return redirect(f"{address}?{query}" if query else address)
    return render(
        request, "imports/choose.html", {"forms": forms, "holds": bool(records.load_book().positions)}
    )


def back_on_problem(view: Preview) -> Preview:
    @wraps(view)
    def refusing(request: HttpRequest, token: UUID) -> HttpResponse:
        try:
            return view(request, token)
        except Problem as problem:
            uploads.discard(token)
            messages.error(request, str(problem))
            return redirect("imports")

    return refusing


@back_on_problem
def universe(request: HttpRequest, token: UUID) -> HttpResponse:
    read = read_universe(uploads.read(token), load_directory())
    known = records.load_universe()
    added = sum(member.ticker not in known for member in read.members)
    if request.method == "POST":
        enlist(read.members)
        plans.add_to_universe({member.ticker: member.theme for member in read.members})
        uploads.discard(token)
        messages.success(request, f"유니버스에 {added:,}종목을 새로 넣었습니다.")
        return redirect("universe")
    page = Paginator(read.members, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"read": read, "page": page, "known": known, "added": added, "kept": len(read.members) - added}
    return render(request, "imports/universe.html", context)


@back_on_problem
def holdings(request: HttpRequest, token: UUID) -> HttpResponse:
    return statements.preview(request, token)


@back_on_problem
def history(request: HttpRequest, token: UUID) -> HttpResponse:
    from market.files.history import read_history

    if clock.is_simulated():
        raise Problem(
            "데모는 정해진 시세로 돌아갑니다. 내 파일로 돌리려면 demo --bars 파일 명령을 써 주세요."
        )
    content = uploads.read(token)
    ticker = code_for(written) if (written := request.GET.get("ticker", "").replace("\0", "")[:100]) else ""
    if request.method == "POST":
        tasks.IMPORT_HISTORY.enqueue(token=token.hex, ticker=ticker)
        messages.success(request, "시세를 저장하고 있습니다. 끝나면 대화방에 알립니다.")
        return redirect("imports")
    read = read_history(content, ticker)
    if "" in read.rows:
        raise Problem("파일에 종목코드 열이 없습니다. '종목' 칸에 어느 종목인지 적고 다시 올려 주세요.")
    shown, rows = next(iter(read.rows.items()))
    candles = [row for row in rows.tolist() if row[1]][-2000:]
    if read.daily:
        candles = [[clock.day_of(moment_of(start)), *rest] for start, *rest in candles]
    context = {
        "read": read,
        "name": listing.names([shown])[shown],
        "chart": {"candles": candles, "visible": 120},
    }
    return render(request, "imports/history.html", context)
