"""Every order that a guard stopped, with what the guard saw."""

from datetime import datetime

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from installation import wording
from ledger.guard import LAYER_NAMES
from ledger.models import SellBlock
from ledger.terms import Mode, Side
from market import listing
from market.money import Money

PAGE_SIZE = 30


def _when(text: str) -> str:
    moment = datetime.fromisoformat(text)
    return f"{wording.moment(moment)}:{moment:%S}"


INPUTS = (
    ("quantity", "주문 수량", wording.shares),
    ("held", "장부의 보유 수량", wording.shares),
    ("on_order", "이미 주문 중", wording.shares),
    ("sellable", "증권사의 매도 가능 수량", wording.shares),
    ("price", "현재가", wording.won),
    ("usd_price", "달러 현재가", Money.dollars),
    ("traded_at", "시세의 거래 시각", _when),
    ("fetched_at", "시세를 받은 시각", _when),
    ("modes", "안건 · 계좌 · 증권사 모드", lambda modes: " · ".join(Mode(mode).label for mode in modes)),
    ("paused", "거래 중지", lambda paused: "예" if paused else "아니요"),
)


def blocks(request: HttpRequest) -> HttpResponse:
    rows = SellBlock.objects.order_by("-pk")
    if (layer := request.GET.get("layer", "")) in LAYER_NAMES:
        rows = rows.filter(layer=layer)
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    names = listing.names(row.ticker for row in page)
    shown = [
        {
            "row": row,
            "name": names[row.ticker],
            "side": Side(row.side).label,
            "layer": LAYER_NAMES.get(row.layer, ""),
            "inputs": [
                (label, show(row.inputs[key]))
                for key, label, show in INPUTS
                if row.inputs.get(key) is not None
            ],
        }
        for row in page
    ]
    context = {"page": page, "blocks": shown, "layers": LAYER_NAMES, "layer": layer}
    return render(request, "broker/blocks.html", context)


urlpatterns = [path("blocks/", blocks, name="blocks")]
