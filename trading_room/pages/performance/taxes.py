"""The year's tax estimate, with its working."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from installation import clock
from ledger import records, tax
from ledger.performance.taxes import Taxes
from market import listing
from market.view import MarketView
from trading_room.pages.book.exports import csv_file

TITLES = "결제일 매도일시 계좌 종목코드 종목명 수량 받은금액(달러) 환율 양도가액 취득가액 양도차익 비고"


def show(request: HttpRequest) -> HttpResponse:
    taxes = Taxes(MarketView(clock.now()))
    year = _chosen(request, taxes)
    page = Paginator(year.sales[::-1], 50).get_page(request.GET.get("page"))
    names = listing.names(sale.ticker for sale in page)
    context = {
        "year": year,
        "years": taxes.years(),
        "overseas": taxes.has_overseas,
        "page": page,
        "sales": [(names[sale.ticker], sale) for sale in page],
        "provisional": any(sale.provisional for sale in year.sales),
        "allowance": tax.ALLOWANCE,
        "rate_pct": tax.RATE_PCT,
        "threshold": tax.INCOME_THRESHOLD,
        "income_room": tax.INCOME_THRESHOLD - year.income,
    }
    return render(request, "performance/taxes.html", context)


def download(request: HttpRequest) -> HttpResponse:
    year = _chosen(request, Taxes(MarketView(clock.now())))
    names, accounts = listing.names(sale.ticker for sale in year.sales), records.load_accounts()
    rows = (
        (
            *(
                str(sale.settles),
                f"{sale.sold_at.astimezone(clock.KST):%Y-%m-%d %H:%M}",
                accounts[sale.account].label,
            ),
            *(sale.ticker, names[sale.ticker], sale.quantity, sale.dollars.amount or None, sale.rate),
            *(sale.proceeds, sale.cost, sale.gain, "거래일 환율" * sale.provisional),
        )
        for sale in year.sales
    )
    return csv_file(f"{year.year}년 해외주식 양도차익", TITLES.split(), rows)


def _chosen(request: HttpRequest, taxes: Taxes) -> tax.TaxYear:
    years = {str(year): year for year in taxes.years()}
    return taxes.year(years.get(request.GET.get("year", ""), clock.today().year))
