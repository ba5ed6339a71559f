from decimal import Decimal

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from msgspec.structs import asdict

from approvals.core.cards import Author, Draft, Kind
from ledger.models import PrinciplesVersion
from ledger.records import load_principles
from ledger.terms import Principles
from trading_room.pages.cards.proposing import raise_card
from trading_room.pages.fields import paragraph, percentage

PAGE_SIZE = 10


class PrinciplesForm(forms.Form):
    cash_floor_pct = percentage("현금 하한(%)", help_text="총자산에서 늘 현금으로 남길 비율입니다.")
    max_weight_pct = percentage("종목 한도(%)", Decimal("0.01"), help_text="한 종목의 목표 비중 상한입니다.")
    text = paragraph("글로 적는 원칙", rows=5, help_text="에이전트가 판단할 때마다 읽습니다.")
    reason = forms.CharField(label="바꾸는 이유", max_length=300, required=False)

    def draft(self) -> Draft:
        given = dict(self.cleaned_data)
        reason = given.pop("reason") or "원칙을 직접 바꿉니다."
        return Draft(Kind.PRINCIPLES, Author.OWNER, reason, principles=Principles(**given))


def principles(request: HttpRequest) -> HttpResponse:
    form = PrinciplesForm(request.POST or None, initial=asdict(load_principles()))
    if form.is_valid() and (raised := raise_card(form, form.draft())):
        return raised
    page = Paginator(PrinciplesVersion.objects.order_by("-version"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    return render(request, "settings/principles.html", {"form": form, "page": page})
