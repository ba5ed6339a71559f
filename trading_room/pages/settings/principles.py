import re
from decimal import Decimal

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from msgspec.structs import asdict

from approvals.core.cards import Author, Draft, Kind
from installation.problems import Problem
from ledger.models import PrinciplesVersion
from ledger.records import check_theme, load_principles
from ledger.terms import Principles
from trading_room.pages.cards.proposing import raise_card
from trading_room.pages.fields import paragraph, percentage

PAGE_SIZE = 10
CAP = re.compile(r"(.+?)[\s:=]*(?<![0-9.-])([0-9]{1,3}(?:\.[0-9]{1,2})?)\s*%?(?:\s*이하)?")


class PrinciplesForm(forms.Form):
    cash_floor_pct = percentage("현금 하한(%)", help_text="총자산에서 늘 현금으로 남길 비율입니다.")
    max_weight_pct = percentage("종목 한도(%)", Decimal("0.01"), help_text="한 종목의 목표 비중 상한입니다.")
    theme_caps = paragraph(
        "테마 한도(%)",
        rows=2,
        help_text="‘반도체 40’처럼 한 줄에 하나씩 적습니다. 한도를 넘게는 사지 않습니다.",
    )
    text = paragraph("글로 적는 원칙", rows=5, help_text="에이전트가 판단할 때마다 읽습니다.")
    reason = forms.CharField(label="바꾸는 이유", max_length=300, required=False)

    def clean_theme_caps(self) -> tuple[tuple[str, Decimal], ...]:
        caps = {}
        for line in filter(None, map(str.strip, re.split("[\n,]", self.cleaned_data["theme_caps"]))):
            if not (found := CAP.fullmatch(line[:200])) or Decimal(found[2]) > 100:
                raise forms.ValidationError(f"‘{line[:40]}’: 테마 이름과 0~100의 숫자를 적어 주세요.")
            try:
                check_theme(found[1])
            except Problem as problem:
                raise forms.ValidationError(str(problem)) from None
            caps[found[1]] = Decimal(found[2])
        return tuple(sorted(caps.items()))

    def draft(self) -> Draft:
        given = dict(self.cleaned_data)
        reason = given.pop("reason") or "원칙을 직접 바꿉니다."
        return Draft(Kind.PRINCIPLES, Author.OWNER, reason, principles=Principles(**given))


def principles(request: HttpRequest) -> HttpResponse:
    current = load_principles()
    caps = "\n".join(f"{theme} {cap}" for theme, cap in current.theme_caps)
    form = PrinciplesForm(request.POST or None, initial=asdict(current) | {"theme_caps": caps})
    if form.is_valid() and (raised := raise_card(form, form.draft())):
        return raised
    page = Paginator(PrinciplesVersion.objects.order_by("-version"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    return render(request, "settings/principles.html", {"form": form, "page": page})
