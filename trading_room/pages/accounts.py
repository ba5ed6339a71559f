"""Opening another account, changing one, and closing it. They are listed on the broker's page."""

from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from msgspec.structs import asdict

from approvals.execution import opening
from installation.problems import Problem
from ledger.brokers.registry import connected_account
from ledger.models import Account
from ledger.preferences import TradingPreferences
from ledger.records import load_accounts
from ledger.terms import AccountTerms, Mode
from trading_room.pages.amounts import WonField
from trading_room.pages.fields import account_kind, account_name
from trading_room.pages.setup.choices import Choices


def _commission(label: str) -> forms.DecimalField:
    return forms.DecimalField(
        label=label, min_value=0, max_value=opening.MOST_COMMISSION_PCT, decimal_places=7, required=False
    )


class TermsForm(forms.Form):
    name = account_name()
    kind = account_kind()
    commission_pct = _commission("국내 매매 수수료(%)")
    us_commission_pct = _commission("미국 매매 수수료(%)")

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        usual = TradingPreferences.load()
        for name in ("commission_pct", "us_commission_pct"):
            self.fields[name].help_text = f"비우면 설정의 {getattr(usual, name)}%를 씁니다."
            if isinstance(rate := self.initial.get(name), Decimal):
                self.initial[name] = f"{rate.normalize():f}"


class NewAccountForm(TermsForm):
    mode = forms.TypedChoiceField(
        label="주문 방법",
        choices=[
            (Mode.TRACKED.value, "증권사 앱에서 내가 주문 (어느 증권사든, 키 없이)"),
            (Mode.KIS_LIVE.value, "한국투자증권에 연결해 주문 (실전 키 필요)"),
        ],
        coerce=Mode,
        initial=Mode.TRACKED.value,
        required=False,
        empty_value=Mode.TRACKED,
        widget=forms.RadioSelect,
    )
    cash = WonField(
        "시작 현금(원)",
        required=False,
        help_text="거래 내역 파일을 가져올 계좌는 비워 두세요. 연결한 계좌는 증권사 잔고에서 읽습니다.",
    )
    ends_practice = forms.BooleanField(
        label="연습을 끝내고, 되돌릴 수 없다는 것을 확인했습니다",
        error_messages={"required": "연습을 끝내려면 여기에 체크해 주세요."},
    )
    field_order = ("mode", "name", "kind", "cash")

    def __init__(self, data: Any, practice: AccountTerms | None) -> None:
        super().__init__(data)
        if not practice:
            del self.fields["ends_practice"]
        if (connected := connected_account()) and connected.broker.holds_real_money:
            self.fields["mode"].widget = forms.HiddenInput()


def add(request: HttpRequest) -> HttpResponse:
    if settings.DEMO:
        messages.info(request, "데모에서는 계좌를 더 열지 않습니다.")
        return redirect("broker_settings")
    in_use = [each for each in load_accounts().values() if not each.closed]
    practice = next((each for each in in_use if not each.mode.broker.holds_real_money), None)
    form = NewAccountForm(request.POST or None, practice)
    if form.is_valid():
        try:
            return _open(request, form.cleaned_data | {"cash": form.cleaned_data["cash"] or 0})
        except Problem as problem:
            form.add_error(None, str(problem))
    return render(request, "accounts/form.html", {"form": form, "practice": practice})


def _open(request: HttpRequest, given: dict[str, Any]) -> HttpResponse:
    opened = f"'{given['name']}' 계좌를 열었습니다."
    if not given["mode"].broker.has_api:
        account = opening.add_account(**given)
        messages.success(request, f"{opened} 증권사에서 내려받은 잔고나 거래 내역 파일을 올려 주세요.")
        return redirect(f"{reverse('imports')}?account={account}")
    found = Choices(mode=given["mode"])
    balance = found.read_broker()
    given["cash"] = found.cash
    account = opening.add_account(**given)
    try:
        card = found.bring_in(balance, account)
    except Problem as problem:
        messages.warning(request, f"{opened} 보유 종목은 잔고 대조 안건으로 올라옵니다. {problem}")
        return redirect("broker_settings")
    messages.success(request, opened + (" 이 안건을 승인하면 보유 종목이 장부에 들어옵니다." if card else ""))
    return redirect("card", card.number) if card else redirect("broker_settings")


def change(request: HttpRequest, account: int) -> HttpResponse:
    terms = get_object_or_404(Account, id=account, closed_at=None).as_terms()
    form = TermsForm(request.POST or None, asdict(terms) | {"name": terms.label})
    if form.is_valid():
        try:
            opening.change_account(account, **form.cleaned_data)
        except Problem as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, "계좌를 고쳤습니다.")
            return redirect("broker_settings")
    may_close = Account.objects.filter(closed_at=None).count() > 1
    return render(request, "accounts/form.html", {"form": form, "account": terms, "may_close": may_close})


@require_POST
def close(request: HttpRequest, account: int) -> HttpResponse:
    try:
        opening.close_account(account)
        messages.success(request, "계좌를 닫았습니다. 지난 기록은 장부와 성과에 남습니다.")
    except Problem as problem:
        messages.error(request, str(problem))
    return redirect("broker_settings")


urlpatterns = [
    path("settings/broker/accounts/new/", add, name="account_new"),
    path("settings/broker/accounts/<int:account>/", change, name="account_change"),
    path("settings/broker/accounts/<int:account>/close/", close, name="account_close"),
]
