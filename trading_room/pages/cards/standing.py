"""The standing orders and price alerts, and the form that raises them."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.manager import price_alerts
from agents.manager.models import PriceAlert
from agents.manager.proposing import standing_draft
from approvals import intake
from approvals.core.cards import Author, Draft
from approvals.core.conditions import DAYS, MOST_DAYS, MOST_SLACK_PCT, SLACK_PCT, Condition, Trigger, stop_for
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL
from market import listing
from trading_room.pages.amounts import own_price
from trading_room.pages.cards.proposing import raise_card
from trading_room.pages.cards.showing import show
from trading_room.pages.fields import CompanyField, paragraph, percentage

ALERT = "alert"
KINDS = {
    Trigger.BUY_BELOW.value: "내려오면 사기",
    Trigger.TAKE_PROFIT.value: "오르면 팔기 (익절)",
    Trigger.STOP.value: "내리면 팔기 (손절)",
    Trigger.TRAILING.value: "고점에서 내리면 팔기 (추적 손절)",
    ALERT: "닿으면 알림만 받기",
}


class StandingForm(forms.Form):
    company = CompanyField()
    kind = forms.ChoiceField(label="무엇을", choices=list(KINDS.items()))
    price = forms.CharField(
        label="조건 가격",
        max_length=30,
        required=False,
        help_text="미국 주식은 달러로. 추적 손절은 비웁니다.",
    )
    shares = forms.IntegerField(
        label="최대 수량(주)",
        min_value=1,
        max_value=10**9,
        required=False,
        help_text="매도에서 비우면 지금 가진 전부입니다.",
    )
    below_pct = percentage(
        "손절 폭(%)",
        1,
        50,
        required=False,
        help_text="추적 손절의 폭. 매수에 적으면 산 주식에 손절이 함께 걸립니다.",
    )
    slack_pct = percentage(
        "허용 폭(%)",
        0,
        int(MOST_SLACK_PCT),
        initial=SLACK_PCT,
        help_text="조건 가격에서 이 폭보다 더 불리해지면 주문하지 않고 다시 묻습니다.",
    )
    days = forms.IntegerField(label="기간(일)", min_value=1, max_value=MOST_DAYS, initial=DAYS)
    reason = paragraph("이유", rows=2)

    def clean(self) -> None:
        if self.errors:
            return
        given, kind = self.cleaned_data, self.cleaned_data["kind"]
        if kind == Trigger.TRAILING:
            if given["price"]:
                self.add_error("price", "추적 손절은 가격 대신 손절 폭만 적습니다.")
            if not given["below_pct"]:
                self.add_error("below_pct", "고점에서 몇 % 내리면 팔지 적어 주세요.")
            return
        if given["below_pct"] and kind != Trigger.BUY_BELOW:
            self.add_error("below_pct", "손절 폭은 추적 손절과 매수에만 적습니다.")
        if kind == Trigger.BUY_BELOW and not given["shares"]:
            self.add_error("shares", "몇 주를 살지 적어 주세요.")
        try:
            given["price"] = own_price(given["price"], given["company"].code)
        except forms.ValidationError as error:
            self.add_error("price", error)

    def draft(self) -> Draft:
        given, trigger = self.cleaned_data, Trigger(self.cleaned_data["kind"])
        ticker, side = given["company"].code, BUY if trigger is Trigger.BUY_BELOW else SELL
        intent = Intent(
            ticker, side, By.SHARES if given["shares"] else By.RATIO, Decimal(given["shares"] or 1)
        )
        trail = given["below_pct"] if trigger is Trigger.TRAILING else None
        conditions = [
            Condition(intent, trigger, given["price"] or None, trail, given["slack_pct"], given["days"])
        ]
        if side is BUY and given["below_pct"]:
            conditions.append(stop_for(ticker, given["below_pct"], given["days"]))
        return standing_draft(Author.OWNER, given["reason"] or "직접 낸 예약입니다.", conditions)


def standing(request: HttpRequest) -> HttpResponse:
    form = StandingForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid() and (
        done := _alert(request, form)
        if form.cleaned_data["kind"] == ALERT
        else raise_card(form, form.draft())
    ):
        return done
    orders, alerts = intake.standing_orders(), list(PriceAlert.objects.order_by("pk"))
    names = listing.names({each.ticker for each in alerts})
    context = {
        "form": form,
        "cards": show({card.number: card for card, _ in orders}.values()),
        "alerts": [(each, price_alerts.words(each, names)) for each in alerts],
    }
    return render(request, "cards/standing.html", context)


def _alert(request: HttpRequest, form: StandingForm) -> HttpResponse | None:
    try:
        messages.success(
            request, price_alerts.add(form.cleaned_data["company"].code, form.cleaned_data["price"])
        )
    except Problem as problem:
        form.add_error("price", str(problem))
        return None
    return redirect("standing")


@require_POST
def protect(request: HttpRequest) -> HttpResponse:
    try:
        return redirect("card", intake.submit(intake.protection()).number)
    except Problem as problem:
        messages.error(request, str(problem))
        return redirect("standing")


@require_POST
def drop_alert(request: HttpRequest, pk: int) -> HttpResponse:
    PriceAlert.objects.filter(pk=pk).delete()
    return redirect("standing")
