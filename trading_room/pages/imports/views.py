"""Upload, preview, confirm. Nothing is stored before the last."""

from collections.abc import Callable
from functools import cache, wraps
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from approvals import intake
from installation import clock, tasks
from installation.problems import Problem
from ledger import plans, records
from ledger.terms import Mode
from market import listing
from market.bars import moment_of
from market.files.holdings import read_holdings
from market.files.universe import read_universe
from market.sources.collect.levels import usd_krw
from trading_room.imports import uploads
from trading_room.imports.directory import code_for, enlist, load_directory
from trading_room.imports.holdings import price_of, raise_card, weights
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
            ticker = form.cleaned_data.get("ticker")
            return redirect(f"{address}?{urlencode({'ticker': ticker})}" if ticker else address)
    return render(request, "imports/choose.html", {"forms": forms, "paper": _is_paper()})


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
    read = read_universe(uploads.read(token), load_directory(), us_shares=_is_paper())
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
    if not _is_paper():
        raise Problem("증권사에 연결한 계좌의 보유 종목은 파일이 아니라 증권사 잔고에서 가져옵니다.")
    rate = cache(lambda: None if clock.is_simulated() else usd_krw())
    read = read_holdings(uploads.read(token), load_directory(), rate)
    portfolio = intake.portfolio(each.ticker for each in read.held)
    new = [each for each in read.held if not portfolio.held(each.ticker)]
    if not new:
        raise Problem("모두 이미 장부에 있는 종목입니다. 수량을 고치려면 장부에서 입고나 출고를 적어 주세요.")
    if request.method == "POST":
        if not uploads.discard(token):
            raise Problem(uploads.GONE)
        return redirect("card", raise_card(new, "파일에서 읽은 보유 종목입니다.").number)
    notes = list(read.notes)
    for ticker, name, quantity, _ in read.held:
        if held := portfolio.held(ticker):
            notes.append(f"{name}: 이미 장부에 있어 건너뜁니다. (장부 {held:,}주, 파일 {quantity:,}주)")
        elif plan := portfolio.plans.get(ticker):
            notes.append(f"{name}: 이미 있는 계획({plan.strategy.label})과 그 손절 기준을 그대로 따릅니다.")
    shares = weights(new, portfolio.prices, portfolio.equity)
    context = {
        "rows": [(each, portfolio.prices.get(each.ticker), shares[each.ticker]) for each in new],
        "cost": sum(each.cost for each in new),
        "value": sum(each.quantity * price_of(each, portfolio.prices) for each in new),
        "notes": notes,
    }
    return render(request, "imports/holdings.html", context)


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


def _is_paper() -> bool:
    account = records.load_account()
    return account is not None and account.mode == Mode.PAPER
