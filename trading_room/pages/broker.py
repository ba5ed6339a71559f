"""The KIS connection: keys, a read-only test, orders under way, and the last reconciliation."""

from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from approvals.core.orders import ACTIVE, State
from approvals.execution.broker import corrections, matching, reconciling, settling
from approvals.models import OrderRow
from installation import tasks
from installation.checks import Check
from installation.problems import Problem
from ledger.brokers import checks, differences, snapshot, status
from ledger.brokers.registry import connected_account
from ledger.preferences import TradingPreferences
from ledger.records import load_account, load_book
from ledger.terms import Mode
from market import listing
from market.kis import keys
from market.money import USD, Money
from trading_room.pages.scope import Scope

TONES = {"ok": "ok", "warning": "warn", "failed": "danger", "skipped": ""}
LABELS = {"ok": "정상", "warning": "주의", "failed": "실패", "skipped": "사용 안 함"}


class KeysForm(forms.Form):
    app_key = forms.CharField(label="App Key", widget=forms.PasswordInput({"autocomplete": "off"}))
    app_secret = forms.CharField(label="App Secret", widget=forms.PasswordInput({"autocomplete": "off"}))
    account = forms.CharField(
        label="계좌번호", widget=forms.TextInput({"placeholder": "12345678-01", "autocomplete": "off"})
    )
    other_account = forms.BooleanField(label="지금과 다른 계좌로 바꿉니다", required=False)

    def visible_fields(self) -> list[forms.BoundField]:
        known = _known_account(self.prefix or "")
        return [field for field in super().visible_fields() if known or field.name != "other_account"]


class EndedForm(forms.Form):
    filled = forms.IntegerField(min_value=0, max_value=10**9)
    amount = forms.DecimalField(min_value=0, max_value=10**12, decimal_places=2)


def page(request: HttpRequest, form: KeysForm | None = None) -> HttpResponse:
    account = connected_account() or load_account()
    mode = Mode(account.mode) if account else Mode.PAPER
    context: dict[str, Any] = {
        "frame_template": "base.html" if account else "bare.html",
        "has_account": account is not None,
        "is_demo": settings.DEMO,
        "scope": Scope(request),
        "connections": [
            _connection(each, mode, form) for each in sorted(keys.LABELS, key=lambda each: each != mode)
        ],
    }
    if mode.broker.has_api:
        context |= {"summary": _shown(status.summary()), "orders": _orders(), "balance": _balance()}
        context["caps"] = TradingPreferences.load() if mode.broker.orders_real_money else None
    return render(request, "broker/settings.html", context)


def _connection(mode: str, account_mode: Mode, posted: KeysForm | None) -> dict[str, Any]:
    try:
        masked = keys.load(mode).masked_account
    except Problem:
        masked = ""
    return {
        "mode": mode,
        "label": keys.LABELS[mode],
        "trades": mode == account_mode,
        "account": masked,
        "from_environment": keys.are_in_environment(mode),
        "form": posted if posted and posted.prefix == mode else KeysForm(prefix=mode),
    }


def _shown(found: list[Check]) -> list[dict[str, Any]]:
    return [{"check": check, "tone": TONES[check.result], "label": LABELS[check.result]} for check in found]


def _orders() -> list[dict[str, Any]]:
    rows = matching.own_rows().filter(state__in=ACTIVE).order_by("pk")
    names = listing.names(row.ticker for row in rows)
    return [
        {
            "id": row.pk,
            "order": row.order,
            "name": names[row.ticker],
            "number": matching.branch_and_number(row)[1],
            "is_unknown": row.state == State.UNKNOWN,
        }
        for row in rows
    ]


def _balance() -> dict[str, Any] | None:
    if (seen := snapshot.load()) is None:
        return None
    whole = load_book()
    book = corrections.own_book(whole)
    names = listing.names({*book.positions, *seen.balance.holdings})
    gap = corrections.difference(whole, seen.balance)
    # A fill reaches the book before the balance is read again, and that is no difference.
    is_behind = seen.book_version != whole.version
    found = (seen.difference or differences.Difference({}, 0)) if is_behind else gap
    rows = [
        {
            "name": name,
            "book": book.position(ticker).quantity,
            "broker": seen.shares(ticker),
            "differs": ticker in gap.shares and ticker in found.shares,
            "written_off": ticker not in gap.shares and ticker not in book.positions,
        }
        for ticker, name in sorted(names.items(), key=lambda each: each[1])
    ]
    return {
        "at": seen.taken_at,
        "rows": rows,
        "book_cash": book.cash,
        "broker_cash": seen.balance.cash,
        "book_dollars": book.dollars,
        "broker_dollars": seen.balance.dollars,
        "cash_differs": gap.cash and found.cash,
        "dollars_differ": gap.dollars and found.dollars,
        "is_behind": is_behind and gap,
    }


def _require_keys_page(mode: str) -> None:
    if mode not in keys.LABELS or settings.DEMO:
        raise Http404


def _require_no_orders(mode: str) -> None:
    account = connected_account()
    if account and account.mode == mode and matching.own_rows().filter(state__in=ACTIVE).exists():
        raise Problem("진행 중인 주문이 끝난 뒤에 계좌를 바꾸거나 키를 지울 수 있습니다.")


@require_POST
@sensitive_post_parameters()
def save_keys(request: HttpRequest, mode: str) -> HttpResponse:
    _require_keys_page(mode)
    form = KeysForm(request.POST, prefix=mode)
    if form.is_valid():
        try:
            typed = dict(form.cleaned_data)
            may_switch = typed.pop("other_account", False)
            _save(keys.parse(mode, **typed), may_switch)
        except Problem as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, f"{keys.LABELS[mode]} 연결을 확인하고 키를 저장했습니다.")
            return redirect("broker_settings")
    return page(request, form)


def _known_account(mode: str) -> str:
    """The masked number that this mode's keys are for, or were for until they were deleted."""
    with suppress(Problem):
        return keys.load(mode).masked_account
    seen = snapshot.load()
    return seen.account if seen and seen.mode == mode else ""


def _is_another_account(given: keys.Keys) -> bool:
    with suppress(Problem):
        if keys.load(given.mode).account != given.account:
            return True
    return _known_account(given.mode) not in ("", given.masked_account)


def _switch_question(given: keys.Keys) -> str:
    account = connected_account()
    lines = [
        f"지금 계좌({_known_account(given.mode)})와 다른 계좌({given.masked_account})라서 저장하지 않았습니다."
    ]
    if account and account.mode == given.mode:
        lines.append("바꾸면 주문이 새 계좌로 나가고, 장부를 새 계좌의 잔고에 맞추는 안건이 올라옵니다.")
    return " ".join([*lines, "바꾸려면 키를 다시 넣고 아래 칸에 체크해 주세요."])


def _save(given: keys.Keys, may_switch: bool) -> None:
    """Keys that do not work never replace ones that may."""
    if keys.are_in_environment(given.mode):
        raise Problem("이 키는 환경 변수로 정해져 있어 여기서 바꿀 수 없습니다.")
    if _is_another_account(given):
        _require_no_orders(given.mode)
        if not may_switch:
            raise Problem(_switch_question(given))
    if (last := checks.probe(given)[-1]).result == "failed":
        raise Problem(f"저장하지 않았습니다. {last.detail}. {last.fix}")
    keys.save(given)
    _reconcile_soon()


@require_POST
def test_connection(request: HttpRequest, mode: str) -> HttpResponse:
    _require_keys_page(mode)
    try:
        found = checks.probe(keys.load(mode))
    except Problem as problem:
        found = [Check("키", "failed", str(problem))]
    return render(request, "broker/checks.html", {"checks": _shown(found)})


@require_POST
def forget_keys(request: HttpRequest, mode: str) -> HttpResponse:
    _require_keys_page(mode)
    try:
        _require_no_orders(mode)
        keys.forget(mode)
        messages.success(request, f"{keys.LABELS[mode]} 키를 지웠습니다.")
    except Problem as problem:
        messages.error(request, str(problem))
    return redirect("broker_settings")


@require_POST
def reconcile(request: HttpRequest) -> HttpResponse:
    if load_account():
        reconciling.ask_again()
    _reconcile_soon()
    messages.info(request, "증권사 잔고를 다시 읽습니다.")
    return redirect("broker_settings")


def _reconcile_soon() -> None:
    reconciling.request()
    tasks.ORDERS.enqueue()


@require_POST
def settle(request: HttpRequest, order_id: int) -> HttpResponse:
    row = get_object_or_404(OrderRow.objects.exclude(sent_at=None), pk=order_id)
    mode, ended = row.approval.card.mode, EndedForm(request.POST)
    try:
        match request.POST.get("outcome"):
            case _ if row.state != State.UNKNOWN:
                raise Problem("그사이 결과가 확인된 주문입니다.")
            case "none":
                settling.as_never_placed(mode, row.order)
            case "listed":
                settling.as_listed(mode, row.order, request.POST.get("number", ""))
            case "ended" if ended.is_valid() and row.order.own_price.currency is USD:
                settling.as_ended(
                    row.order, ended.cleaned_data["filled"], Money.dollars(ended.cleaned_data["amount"])
                )
            case "ended" if ended.is_valid() and not ended.cleaned_data["amount"] % 1:
                settling.as_ended(row.order, ended.cleaned_data["filled"], int(ended.cleaned_data["amount"]))
            case _:
                raise Problem("체결 수량과 금액을 0 이상의 정수로 적어 주세요. 달러는 센트까지 적습니다.")
        messages.success(request, "주문 결과를 반영했습니다.")
    except Problem as problem:
        messages.error(request, str(problem))
    return redirect("broker_settings")


urlpatterns = [
    path("settings/broker/", page, name="broker_settings"),
    path("settings/broker/reconcile/", reconcile, name="broker_reconcile"),
    path("settings/broker/orders/<int:order_id>/", settle, name="broker_settle"),
    path("settings/broker/<str:mode>/keys/", save_keys, name="broker_keys"),
    path("settings/broker/<str:mode>/test/", test_connection, name="broker_test"),
    path("settings/broker/<str:mode>/forget/", forget_keys, name="broker_forget"),
]
