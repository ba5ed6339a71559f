"""What surrounds every page. Nothing is read until a template asks for it."""

from datetime import datetime
from functools import cached_property

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from approvals.core.cards import Status
from approvals.models import Proposal
from approvals.room import LONGEST_LINE
from installation import clock
from installation.queries import prepared
from ledger.models import Account
from ledger.records import load_account, load_accounts
from market.calendar import load_calendar
from market.venues import US
from trading_room.demo import controls
from trading_room.pages import demo, navigation

ON_THE_TAB_BAR = 3


class Frame:
    longest_line = LONGEST_LINE

    def __init__(self, request: HttpRequest, path: str) -> None:
        self.request, self.path = request, path
        self.demo: bool = settings.DEMO
        # A live refresh wants the content alone, and must not use up the flash messages.
        self.refreshing = "X-Live" in request.headers

    @cached_property
    def sections(self) -> list[navigation.Section]:
        return navigation.sections(self.path)

    @cached_property
    def tabs(self) -> list[navigation.Tab]:
        return next((each.tabs for each in self.sections if each.current and len(each.tabs) > 1), [])

    @property
    def tab_bar(self) -> list[navigation.Section]:
        return self.sections[:ON_THE_TAB_BAR]

    @property
    def under_more(self) -> bool:
        return any(each.current for each in self.sections[ON_THE_TAB_BAR:])

    @property
    def demo_label(self) -> str:
        return controls.label()

    @cached_property
    def has_tour(self) -> bool:
        return self.demo and controls.is_invented()

    @cached_property
    def tour(self) -> demo.Place | None:
        return demo.place_on_tour(self.request) if self.has_tour else None

    @cached_property
    def account(self) -> Account | None:
        return load_account()

    @property
    def other_accounts(self) -> int:
        """The open ones beside `account`."""
        return sum(not each.closed for each in load_accounts().values()) - 1

    @cached_property
    def waiting(self) -> int:
        return len(_open_cards(self.now))

    @cached_property
    def now(self) -> datetime:
        return clock.now()

    @property
    def market_state(self) -> str:
        calendar = load_calendar()
        if US.calendar(calendar).is_open(self.now):
            return f"{US.label} 장중"
        session = calendar.session(self.now.date())
        if session is None:
            return "휴장"
        return "개장 전" if self.now < session.opens else "장중" if self.now < session.closes else "장 마감"


@prepared
def _open_cards(now: datetime) -> QuerySet[Proposal, tuple[int]]:
    return Proposal.objects.filter(status=Status.OPEN, expires_at__gt=now).values_list("number")


def context(request: HttpRequest) -> dict[str, Frame]:
    return {"frame": Frame(request, request.path)}


def live_parts(request: HttpRequest) -> HttpResponse:
    return render(request, "parts/frame.html", {"frame": Frame(request, request.GET.get("at", "/"))})


urlpatterns = [path("frame/", live_parts, name="frame")]
