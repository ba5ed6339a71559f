"""Each step's form writes its answers into the choices, or raises `Problem`."""

from functools import cache
from typing import Any

from django import forms
from django.urls import reverse

from installation.problems import Problem
from ledger.terms import DEFAULT_STOP_PCT, FIRST_MODES, AccountKind, Mode, Plan, Strategy
from market import listing
from market.feed import current_feed
from market.files.holdings import read_holdings
from market.files.universe import Universe, read_universe
from market.sources.collect.levels import usd_krw
from market.venues import venue_of
from trading_room.imports.directory import code_for, load_directory
from trading_room.pages.amounts import WonField
from trading_room.pages.fields import CompanyField, account_kind, account_name, percentage
from trading_room.pages.imports.forms import Upload, content_of, pasted
from trading_room.pages.setup.choices import Choices

MOST_PLANS = 100
OFFERED = (FIRST_MODES[0], Mode.TRACKED, *FIRST_MODES[1:])


class StepForm(forms.Form):
    def apply(self, choices: Choices) -> None:
        raise NotImplementedError


class AccountForm(StepForm):
    mode = forms.TypedChoiceField(choices=[(each.value, each.label) for each in OFFERED], coerce=Mode)
    name = account_name(required=False)
    kind = account_kind(required=False, empty_value=AccountKind.GENERAL)
    cash = WonField(
        "시작 현금(원)", required=False, help_text="보유 종목과 따로, 계좌에 들어 있는 현금입니다."
    )
    file = Upload("잔고나 매매 내역 파일")
    text = pasted("종목,수량,평균단가\n삼성전자,21,71500")
    forget = forms.BooleanField(label="올린 보유 종목 빼기", required=False)

    def apply(self, choices: Choices) -> None:
        mode, cash = self.cleaned_data["mode"], self.cleaned_data["cash"]
        if mode is not choices.mode:  # US shares and broker holdings do not carry over
            choices.own, choices.plans = Universe([], [], []), []
        if mode is not choices.mode or self.cleaned_data["forget"]:
            choices.mode, choices.held, choices.held_notes = mode, [], []
            choices.prices, choices.usd_costs = {}, {}
        choices.name, choices.kind = "", AccountKind.GENERAL
        if mode.broker.by_hand:  # its cash and shares come from the broker's file, afterwards
            choices.name, choices.kind, choices.cash = self.cleaned_data["name"], self.cleaned_data["kind"], 0
            if not choices.name:
                raise Problem("계좌 이름을 적어 주세요.")
            return
        if mode.broker.has_api:
            choices.read_broker()
            return
        if content := content_of(self):
            read = read_holdings(content, load_directory(), cache(usd_krw))
            choices.held, choices.held_notes, choices.usd_costs = read.held, read.notes, read.usd_costs
            current_feed().quotes([each.ticker for each in read.held])
        if not cash and not choices.held:
            raise Problem("시작 현금을 적거나 보유 종목을 올려 주세요.")
        choices.cash = cash or 0


class UniverseForm(StepForm):
    starter = forms.BooleanField(label="기본 목록 쓰기", required=False)
    file = Upload("내 목록 파일")
    text = pasted("삼성전자\n000660")
    forget = forms.BooleanField(label="올린 목록 빼기", required=False)

    def apply(self, choices: Choices) -> None:
        choices.starter = self.cleaned_data["starter"]
        if content := content_of(self):
            choices.own = read_universe(content, load_directory())
        elif self.cleaned_data["forget"]:
            choices.own = Universe([], [], [])


# A daily rule leads: the 5-minute rule's cards lapse while an owner who looks twice a day is at work.
FIRST_STRATEGIES = (Strategy.TREND, Strategy.BREAKOUT, Strategy.BAND, Strategy.THESIS, Strategy.VWAP_EMA)


class PlanForm(StepForm):
    company = forms.CharField(label="종목", max_length=100, widget=CompanyField().widget)
    anchor = percentage("목표 비중(%)", initial=10)
    strategy = forms.TypedChoiceField(
        label="운용 방식",
        choices=[(each.value, each.label) for each in FIRST_STRATEGIES],
        coerce=Strategy,
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["company"].widget.attrs["hx-get"] = reverse("setup_suggestions")

    def apply(self, choices: Choices) -> None:
        ticker, name = self._company(choices)
        strategy = self.cleaned_data["strategy"]
        stop = DEFAULT_STOP_PCT if strategy is Strategy.VWAP_EMA else None
        if not (strategy.is_daily or venue_of(ticker).has_minute_bars):
            strategy = Strategy.THESIS
        others = [each for each in choices.plans if each[1].ticker != ticker]
        if len(others) >= MOST_PLANS:
            raise Problem(f"여기서는 {MOST_PLANS}개까지 만들 수 있습니다. 나머지는 시작한 뒤에 넣어 주세요.")
        choices.plans = [*others, (name, Plan(ticker, self.cleaned_data["anchor"], strategy, stop))]
        choices.check_plans()

    def _company(self, choices: Choices) -> tuple[str, str]:
        """The uploaded list may name companies that the listing does not have yet."""
        written = self.cleaned_data["company"]
        for ticker, name, _ in choices.own.members:
            if listing.compact(written) in (ticker, listing.compact(name)):
                return ticker, name
        ticker = code_for(written)
        return ticker, listing.names([ticker])[ticker]
