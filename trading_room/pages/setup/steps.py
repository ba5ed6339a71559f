"""The first run: account, universe, plans, and a last look before anything is stored."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from msgspec import convert, to_builtins
from msgspec.structs import replace

from approvals.chat.waiting import BriefingPreferences
from installation.problems import Problem
from ledger.brokers.registry import broker_for
from ledger.records import load_account
from ledger.terms import DEFAULT_STOP_PCT, Principles
from trading_room.imports.directory import is_listing_complete
from trading_room.imports.starter import STARTER, THEMES, enlist_starter
from trading_room.pages.setup.choices import Choices
from trading_room.pages.setup.forms import OFFERED, AccountForm, PlanForm, StepForm, UniverseForm

SESSION_KEY = "setup"
STEPS = {"setup": "계좌", "setup_universe": "유니버스", "setup_plans": "첫 계획", "setup_confirm": "확인"}
# How often the owner can look: the briefing's times, and the words for the choice.
LOOKS = {
    "twice": ("12:30, 21:00", "점심과 저녁", "12:30과 21:00에 브리핑으로 모아 받습니다."),
    "once": ("21:00", "저녁에 한 번", "21:00에 브리핑으로 모아 받습니다."),
    "often": ("", "수시로", "안건과 등락을 그때그때 받습니다."),
}

Step = Callable[[HttpRequest, Choices], HttpResponse]


def step(view: Step) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(view)
    def with_choices(request: HttpRequest) -> HttpResponse:
        if load_account():
            return redirect("home")
        saved = request.session.get(SESSION_KEY)
        if not saved and request.resolver_match and request.resolver_match.url_name != "setup":
            return redirect("setup")
        return view(request, convert(saved or {}, Choices))

    return with_choices


@step
def account(request: HttpRequest, choices: Choices) -> HttpResponse:
    enlist_starter()
    paper = choices.mode.broker.fills_at_once
    initial = {"mode": choices.mode.value, "cash": choices.cash if paper else Choices().cash}
    initial |= {"name": choices.name, "kind": choices.kind.value}
    form = AccountForm(request.POST or None, request.FILES or None, initial=initial)
    if _applied(request, form, choices):
        return redirect("setup_confirm" if form.cleaned_data["mode"].broker.by_hand else "setup_universe")
    modes = [(broker.mode, broker.about, broker.has_keys()) for broker in map(broker_for, OFFERED)]
    return _page(request, "account", choices, form=form, modes=modes, uploaded=paper and choices.held)


@step
def universe(request: HttpRequest, choices: Choices) -> HttpResponse:
    form = UniverseForm(request.POST or None, request.FILES or None, initial={"starter": choices.starter})
    if _applied(request, form, choices):
        return redirect("setup_plans")
    themes = {theme: list(names.values()) for theme, names in THEMES.items()}
    return _page(request, "universe", choices, form=form, themes=themes, count=len(STARTER))


@step
def plans(request: HttpRequest, choices: Choices) -> HttpResponse:
    if removed := request.POST.get("remove"):
        choices.plans = [each for each in choices.plans if each[1].ticker != removed]
        _remember(request, choices)
        return redirect("setup_plans")
    onward = "next" in request.POST
    if onward and not request.POST.get("company", "").strip():
        return redirect("setup_confirm")
    form = PlanForm(request.POST or None, use_required_attribute=False)
    if _applied(request, form, choices):  # a company typed but not yet added is not lost by going on
        return redirect("setup_confirm" if onward else "setup_plans")
    return _page(
        request, "plans", choices, form=form, searchable=is_listing_complete(), stop=DEFAULT_STOP_PCT
    )


@step
def confirm(request: HttpRequest, choices: Choices) -> HttpResponse:
    if request.method == "POST":
        try:
            card = choices.open()
        except Problem as problem:
            messages.error(request, str(problem))
            return redirect("setup_confirm")
        del request.session[SESSION_KEY]
        if looks := LOOKS.get(request.POST.get("looks", "")):
            BriefingPreferences(times=looks[0]).save()
        if choices.mode.broker.by_hand:
            messages.success(
                request, "계좌를 열었습니다. 증권사에서 내려받은 잔고나 거래 내역 파일을 올려 주세요."
            )
            return redirect("imports")
        if card:
            messages.success(request, "계좌를 열었습니다. 이 안건을 승인하면 보유 종목이 장부에 들어옵니다.")
            return redirect("card", card.number)
        messages.success(request, "계좌를 열었습니다. 신호가 나오면 안건으로 알려 드립니다.")
        return redirect("home")
    themes = defaultdict(list)
    for member in choices.members:
        themes[member.theme or "테마 없음"].append(member.name)
    return _page(request, "confirm", choices, themes=dict(themes), rows=choices.held_table(), looks=LOOKS)


def _applied(request: HttpRequest, form: StepForm, choices: Choices) -> bool:
    if not form.is_valid():
        return False
    changed = replace(choices)
    try:
        form.apply(changed)
    except Problem as problem:
        form.add_error(None, str(problem))
        return False
    _remember(request, changed)
    return True


def _remember(request: HttpRequest, choices: Choices) -> None:
    request.session[SESSION_KEY] = to_builtins(choices)


def _page(request: HttpRequest, name: str, choices: Choices, **context: object) -> HttpResponse:
    shared = {
        "steps": STEPS,
        "choices": choices,
        "principles": Principles(),
        "anchored": sum(choices.anchors.values()),
    }
    return render(request, f"setup/{name}.html", shared | context)
