"""The owner's own forms raise the same cards as the agents do."""

from decimal import Decimal

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import Side
from trading_room.pages.fields import CompanyField, paragraph

UNITS = {By.SHARES: "주", By.WEIGHT: "비중이 이 %가 될 때까지", By.RATIO: "보유 수량의 % (매도)"}


def raise_card(form: forms.Form, draft: Draft) -> HttpResponse | None:
    """Go to the new card, or leave the reason why not on the form."""
    try:
        return redirect("card", intake.submit(draft).number)
    except Problem as problem:
        form.add_error(None, str(problem))
        return None


class TradeForm(forms.Form):
    company = CompanyField()
    side = forms.TypedChoiceField(
        label="구분",
        choices=[(side.value, side.label) for side in Side],
        coerce=Side,
        widget=forms.RadioSelect,
    )
    amount = forms.DecimalField(label="얼마나", min_value=0, max_value=10**9, decimal_places=2)
    by = forms.TypedChoiceField(
        label="단위", choices=[(by.value, label) for by, label in UNITS.items()], coerce=By
    )
    reason = paragraph("이유", rows=2)
    disproof = paragraph("틀릴 조건", rows=2)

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

    def draft(self) -> Draft:
        given = self.cleaned_data
        amount: Decimal = given["amount"] / 100 if given["by"] is By.RATIO else given["amount"]
        intent = Intent(given["company"].code, given["side"], given["by"], amount)
        reason = given["reason"] or "직접 낸 제안입니다."
        return Draft(Kind.TRADE, Author.OWNER, reason, given["disproof"], intents=(intent,))


def propose(request: HttpRequest) -> HttpResponse:
    form = TradeForm(request.POST or None, initial={"side": Side.BUY.value} | request.GET.dict())
    if form.is_valid() and (raised := raise_card(form, form.draft())):
        return raised
    return render(request, "cards/propose.html", {"form": form, "portfolio": intake.portfolio()})
