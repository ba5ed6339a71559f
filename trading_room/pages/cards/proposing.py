"""The owner's own forms raise the same cards as the agents do."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.manager import rebalancing
from agents.manager.proposing import standing_draft
from approvals import intake, own_trades
from approvals.commands import read_price
from approvals.core.cards import Author, Draft, Kind
from approvals.core.conditions import DAYS, Condition, Trigger, stop_for
from installation.problems import Problem
from ledger.records import load_accounts
from ledger.sizing import By, Intent
from ledger.terms import Side
from market.money import Money, exact_shares
from market.venues import venue_of
from trading_room.pages.amounts import own_price
from trading_room.pages.fields import CompanyField, paragraph, percentage

UNITS = {By.SHARES: "주", By.WEIGHT: "비중이 이 %가 될 때까지", By.RATIO: "보유 수량의 % (매도)"}


def raise_card(form: forms.Form, draft: Draft) -> HttpResponse | None:
    """Go to the new card, or leave the reason why not on the form."""
    try:
        return redirect("card", intake.submit(draft).number)
    except Problem as problem:
        form.add_error(None, str(problem))
        return None


def side_field() -> forms.TypedChoiceField:
    choices = [(side.value, side.label) for side in Side]
    return forms.TypedChoiceField(label="구분", choices=choices, coerce=Side, widget=forms.RadioSelect)


def offer_accounts(form: forms.Form, unnamed: str) -> None:
    """Only to an owner who has several."""
    accounts = [(each.id, each.label) for each in load_accounts().values() if not each.closed]
    if len(accounts) > 1:
        form.fields["account"] = forms.TypedChoiceField(
            label="계좌", choices=[("", unnamed), *accounts], coerce=int, empty_value=None, required=False
        )
        form.order_fields(["company", "side", "account"])


class TradeForm(forms.Form):
    company = CompanyField()
    side = side_field()
    amount = forms.DecimalField(label="얼마나", min_value=0, max_value=10**9, decimal_places=2)
    by = forms.TypedChoiceField(
        label="단위", choices=[(by.value, label) for by, label in UNITS.items()], coerce=By
    )
    reason = paragraph("이유", rows=2)
    disproof = paragraph("틀릴 조건", rows=2)
    limit = forms.CharField(
        label="지정가",
        max_length=30,
        required=False,
        help_text="적으면 이 가격이나 더 좋은 가격에만, 한 장 동안 거래합니다.",
    )
    stop_pct = percentage(
        "함께 걸 손절(%)",
        1,
        50,
        required=False,
        help_text=f"매수에 적으면, 기준가에서 이만큼 내릴 때 산 주식을 팝니다({DAYS}일 동안).",
    )
    field_order = ("company", "side", "amount", "by", "limit", "stop_pct")

    def clean(self) -> None:
        if self.errors:
            return
        amount, by = self.cleaned_data["amount"], self.cleaned_data["by"]
        if by is By.SHARES and (amount < 1 or amount % 1):
            self.add_error("amount", "수량은 1 이상의 정수로 적어 주세요.")
        elif by is not By.SHARES and amount > 100:
            self.add_error("amount", "100%를 넘을 수 없습니다.")
        elif by is By.RATIO and self.cleaned_data["side"] is Side.BUY:
            self.add_error("by", "보유 수량의 비율은 매도에만 쓸 수 있습니다.")
        given = self.cleaned_data
        if given["stop_pct"] and given["side"] is Side.SELL:
            self.add_error("stop_pct", "손절은 매수에만 함께 걸 수 있습니다.")
        try:
            given["limit"] = given["limit"] and own_price(given["limit"], given["company"].code)
        except forms.ValidationError as error:
            self.add_error("limit", error)

    def draft(self) -> Draft:
        given = self.cleaned_data
        amount: Decimal = given["amount"] / 100 if given["by"] is By.RATIO else given["amount"]
        intent = Intent(given["company"].code, given["side"], given["by"], amount, given.get("account"))
        reason = given["reason"] or "직접 낸 제안입니다."
        stop = (stop_for(intent.ticker, given["stop_pct"]),) if given["stop_pct"] else ()
        if given["limit"]:
            conditions = (Condition(intent, Trigger.LIMIT, given["limit"]), *stop)
            return standing_draft(Author.OWNER, reason, conditions, given["disproof"])
        return Draft(Kind.TRADE, Author.OWNER, reason, given["disproof"], intents=(intent,), conditions=stop)


def propose(request: HttpRequest) -> HttpResponse:
    form = TradeForm(request.POST or None, initial={"side": Side.BUY.value} | request.GET.dict())
    offer_accounts(form, "알맞은 계좌로")
    if form.is_valid() and (raised := raise_card(form, form.draft())):
        return raised
    return render(request, "cards/propose.html", {"form": form, "portfolio": intake.portfolio()})


class OwnTradeForm(forms.Form):
    company = CompanyField()
    side = side_field()
    quantity = forms.DecimalField(label="수량(주)", min_value=0, max_value=10**9, decimal_places=6)
    price = forms.CharField(
        label="1주 가격", max_length=40, help_text="19만원이나 190,000처럼 적습니다. 미국 주식은 $110.25."
    )
    day = forms.DateField(
        label="날짜", required=False, widget=forms.DateInput({"type": "date"}), help_text="비우면 오늘입니다."
    )
    fee = forms.CharField(
        label="수수료", max_length=40, required=False, help_text="비우면 계좌의 요율로 계산합니다."
    )
    tax = forms.CharField(
        label="세금", max_length=40, required=False, help_text="비우면 국내 주식 매도의 거래세를 계산합니다."
    )
    memo = forms.CharField(label="메모", max_length=200, required=False)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        currency = venue_of(given["company"].code).currency
        for name in ("price", "fee", "tax"):
            try:
                if name != "price" and given[name] in ("", "0", "0원", "$0"):
                    given[name] = Money(0, currency) if given[name] else None
                else:
                    given[name] = read_price(given[name], currency)
            except Problem as problem:
                self.add_error(name, str(problem))
            if "price" in given:  # bare costs are in its currency
                currency = given["price"].currency
        return given

    def trade(self) -> own_trades.OwnTrade:
        given = self.cleaned_data
        shares = exact_shares(given["quantity"])
        details = {name: given.get(name) for name in ("account", "day", "fee", "tax")}
        amount = given["price"] * shares
        return own_trades.OwnTrade(
            given["company"].code, given["side"], shares, amount, memo=given["memo"], **details
        )


def record(request: HttpRequest) -> HttpResponse:
    form = OwnTradeForm(request.POST or None, initial={"side": Side.BUY.value})
    offer_accounts(form, "고르세요")
    if form.is_valid():
        try:
            return redirect("card", own_trades.submit(form.trade()).number)
        except Problem as problem:
            form.add_error(None, str(problem))
    return render(request, "cards/own_trade.html", {"form": form})


@require_POST
def rebalance(request: HttpRequest) -> HttpResponse:
    try:
        return redirect("card", rebalancing.rebalance().number)
    except Problem as problem:
        messages.info(request, f"리밸런싱 안건을 올리지 않았습니다. {problem}")
        return redirect("home")
