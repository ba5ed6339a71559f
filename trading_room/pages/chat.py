"""The chat room: its newest lines beside every page, the whole archive, and the owner's typing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from agents.manager.preferences import ManagerPreferences
from approvals import door, room
from approvals.chat import waiting
from approvals.models import Message, Proposal
from installation import clock, tasks
from trading_room.pages.cards.showing import ShownCard, show
from trading_room.pages.paging import found_page, long_page
from trading_room.pages.replies import action, done

AT_FIRST, AT_MOST, IN_A_REPLY = 30, 150, 10
ARCHIVE_PAGE = 50


@dataclass(frozen=True)
class ShownMessage:
    message: Message
    card: ShownCard | None  # on the last message that put it to the owner
    opens_day: bool

    @property
    def is_briefing(self) -> bool:
        return waiting.is_briefing(self.message)

    @property
    def source(self) -> str:
        """As Markdown. A briefing is written as plain text for Telegram, and gets its titles and lists here."""
        if not self.is_briefing:
            return self.message.text
        titled = re.sub(r"(\A|\n\n)([^\n]+)", r"\1**\2**", self.message.text)
        return titled.replace("\n· ", "\n- ")


def shown_messages(messages: Sequence[Message]) -> list[ShownMessage]:
    """`messages` are oldest first."""
    asks = [each for each in messages if each.kind == Message.Kind.CARD]
    last_asked = {each.proposal_id: each.pk for each in asks if each.proposal_id}
    cards = show(row.card for row in Proposal.objects.filter(number__in=last_asked))
    by_message = {last_asked[each.card.number]: each for each in cards}
    days = [None, *(clock.day_of(each.at) for each in messages)]
    return [
        ShownMessage(each, by_message.get(each.pk), days[index] != days[index + 1])
        for index, each in enumerate(messages)
    ]


class LogForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=AT_MOST)


def log(request: HttpRequest) -> HttpResponse:
    form = LogForm(request.GET)
    count = form.cleaned_data["count"] if form.is_valid() else AT_FIRST
    newest = list(Message.objects.order_by("-pk")[: count + 1])
    context = {
        "lines": shown_messages(newest[:count][::-1]),
        "newest": newest[0].pk if newest else 0,
        "count": count,
        "has_older": len(newest) > count,
        "more": min(count * 2, AT_MOST),
        "thinking": _who_is_thinking(),
    }
    return render(request, "chat/log.html", context)


def _who_is_thinking() -> str:
    if tasks.CONVERSE.is_waiting():
        return ManagerPreferences.load().name
    return "에이전트" if tasks.REVISE.is_waiting() else ""


def archive(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()[:100]
    if query:
        page = found_page(request, Message.objects.filter(text__icontains=query), ARCHIVE_PAGE)
    else:
        page = long_page(request, Message.objects.order_by("-pk"), ARCHIVE_PAGE)
    context = {"page": page, "lines": shown_messages(list(page)[::-1]), "query": query}
    return render(request, "chat/archive.html", context)


class SendingForm(forms.Form):
    key = forms.SlugField(max_length=64)
    seen = forms.IntegerField(min_value=0, max_value=10**15)


@action
def send(request: HttpRequest) -> HttpResponse:
    form = SendingForm(request.POST)
    form.full_clean()
    key, seen = form.cleaned_data.get("key"), form.cleaned_data.get("seen")
    delivery = None if seen is None else _delivered_up_to(seen)
    room.hear(room.Line(request.POST.get("text", ""), key=key and f"web:{key}", delivery=delivery))
    if seen and "X-Live" in request.headers:
        # The owner is waiting for these, and they take a fraction of the time that the whole log does.
        plain = takewhile(lambda each: each.kind != Message.Kind.CARD, _after(seen))
        lines = [ShownMessage(each, None, opens_day=False) for each in plain]
        return HttpResponse(render_to_string("chat/lines.html", {"lines": lines, "place": "chat"}))
    return done()


def _after(message_id: int) -> QuerySet[Message]:
    return Message.objects.filter(pk__gt=message_id).order_by("pk")[:IN_A_REPLY]


def _delivered_up_to(message_id: int) -> door.Delivery:
    """A tab that lost its connection has not seen the revisions announced after its last message."""

    def delivery(row: Proposal) -> datetime | None:
        asked = row.messages.filter(kind=Message.Kind.CARD, revision=row.revision, pk__lte=message_id)
        return row.shown_at if asked.exists() else None

    return delivery


urlpatterns = [
    path("chat/", archive, name="chat"),
    path("chat/log/", log, name="chat_log"),
    path("chat/send/", send, name="chat_send"),
]
