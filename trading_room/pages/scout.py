"""스카우트: the funnel and signals, one signal's five steps, and the channels with their record."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.scout import channels
from agents.scout.funnel import funnel
from agents.scout.models import Channel, Message, Signal
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.judge import Scale
from installation import clock
from installation.problems import Problem
from ledger.records import load_book, load_universe
from market import listing
from trading_room.pages.paging import long_page

PAGE_SIZE = 20
FUNNEL_DAYS = 7
FILTERS = {"": "관찰 이상", "candidates": "매수 후보", "held": "보유 종목", "all": "전체"}


def signals(request: HttpRequest) -> HttpResponse:
    now, held = clock.now(), list(load_book().positions)
    every = Signal.objects.order_by("-as_of", "-pk")
    shown = {
        "": every.exclude(recommendation="REJECT"),
        "candidates": every.filter(recommendation="BUY_CANDIDATE"),
        "held": every.filter(ticker__in=held),
        "all": every,
    }
    chosen = request.GET.get("show", "") if request.GET.get("show") in shown else ""
    counts = funnel(now - timedelta(days=FUNNEL_DAYS))
    standings = _followed()
    context = {
        "standings": standings,
        "proven": {standing.channel.pk for standing in standings if standing.proven},
        "funnel": counts,
        "funnel_days": FUNNEL_DAYS,
        "steps": [
            ("읽은 글", counts.posts),
            ("특정 종목을 다룬 글", counts.about_a_company),
            ("신뢰도 통과", counts.reliable),
            ("중복을 뺀 소식", counts.stories),
            ("관찰 이상", counts.watched),
            ("매수 후보", counts.candidates),
            ("긴급 안건", counts.cards),
        ],
        "filters": FILTERS,
        "chosen": chosen,
        "page": long_page(request, shown[chosen], PAGE_SIZE, "message__channel", "audit"),
        "held": held,
        "universe": load_universe(),
        "preferences": ScoutPreferences.load(),
    }
    return render(request, "scout/signals.html", context)


def signal(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Signal.objects.select_related("message__channel", "audit"), pk=pk)
    scale = Scale(**found.scale) if found.scale else None
    context = {
        "signal": found,
        "post": found.message,
        "standing": channels.standings(clock.now())[found.message.channel_id],
        "original": Signal.objects.filter(message=found.message.repost_of_id, ticker=found.ticker).first(),
        "sample": found.message.samples.filter(ticker=found.ticker).first(),
        "in_universe": found.ticker in load_universe(),
        "lowered": scale and scale.grade(found.conviction, 0, "bullish") != found.recommendation,
        "preferences": ScoutPreferences.load(),
        "scale": scale,
        "chart_weight": scale and 1 - scale.story_weight,
    }
    return render(request, "scout/signal.html", context)


def undecided(request: HttpRequest) -> HttpResponse:
    posts = channels.given_up()
    if request.method == "POST":
        chosen = request.POST.get("post", "")
        if chosen != "all":
            posts = posts.filter(pk=chosen) if chosen.isdecimal() else posts.none()
        if count := channels.retry(posts):
            messages.success(request, f"{count:,}건을 다시 확인합니다. 또 실패하면 이 목록으로 돌아옵니다.")
        return redirect("scout_undecided")
    page = long_page(request, posts, PAGE_SIZE, "channel")
    names = listing.names(ticker for post in page for ticker in post.subjects)
    context = {
        "page": page,
        "posts": [(post, [names[ticker] for ticker in post.subjects]) for post in page],
        "days": channels.RETRY_WITHIN.days,
    }
    return render(request, "scout/undecided.html", context)


def scoreboard(request: HttpRequest) -> HttpResponse:
    address, error = request.POST.get("address", ""), ""
    if request.method == "POST":
        try:
            if clock.is_simulated():
                raise Problem("데모는 바깥에 접속하지 않아 채널을 추가할 수 없습니다.")
            added = channels.add(address)
        except Problem as problem:
            error = str(problem)
        else:
            messages.success(request, f"@{added.name} 채널을 추가했습니다. 지난 글을 불러와 성적을 매깁니다.")
            return redirect("scout_channels")
    context = {
        "standings": _followed(),
        "preferences": ScoutPreferences.load(),
        "address": address,
        "error": error,
    }
    return render(request, "scout/channels.html", context)


def channel(request: HttpRequest, name: str) -> HttpResponse:
    found = get_object_or_404(Channel, name=name)
    page = long_page(request, found.samples.order_by("-called_at", "-pk"), PAGE_SIZE, "message__channel")
    posted = found.messages.order_by("posted_at").values_list("posted_at", flat=True)
    names = listing.names(sample.ticker for sample in page)
    context = {
        "standing": channels.standings(clock.now())[found.pk],
        "read": {
            "count": posted.count(),
            "since": posted.first(),
            "no_text": posted.filter(stage=Message.Stage.NO_TEXT).count(),
        },
        "page": page,
        "samples": [(sample, names[sample.ticker]) for sample in page],
        "preferences": ScoutPreferences.load(),
    }
    return render(request, "scout/channel.html", context)


@require_POST
def trust(request: HttpRequest, name: str) -> HttpResponse:
    channels.trust(get_object_or_404(Channel, name=name), request.POST.get("trusted") == "yes")
    return redirect("scout_channel", name)


@require_POST
def remove(request: HttpRequest, name: str) -> HttpResponse:
    channels.remove(get_object_or_404(Channel, name=name))
    messages.success(request, f"@{name} 채널을 더 읽지 않습니다.")
    return redirect("scout_channels")


def _followed() -> list[channels.Standing]:
    followed = [standing for standing in channels.standings(clock.now()).values() if standing.channel.active]
    return sorted(followed, key=lambda standing: (not standing.proven, -standing.interval_pct[0]))


urlpatterns = [
    path("scout/", signals, name="scout"),
    path("scout/signals/<int:pk>/", signal, name="scout_signal"),
    path("scout/undecided/", undecided, name="scout_undecided"),
    path("scout/channels/", scoreboard, name="scout_channels"),
    path("scout/channels/<slug:name>/", channel, name="scout_channel"),
    path("scout/channels/<slug:name>/trust/", trust, name="scout_trust"),
    path("scout/channels/<slug:name>/remove/", remove, name="scout_remove"),
]
