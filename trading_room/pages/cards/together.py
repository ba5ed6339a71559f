"""Ticking several cards, and confirming them once."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from approvals import door
from approvals.core import joint
from approvals.core.cards import Card
from approvals.loading import load_desk
from approvals.models import Proposal
from installation.problems import Problem
from trading_room.pages.cards.deciding import BAD_REQUEST, CHANNEL
from trading_room.pages.cards.showing import show, stops_first
from trading_room.pages.replies import action

_VERSION = r"[1-9][0-9]{0,8}\.[1-9][0-9]{0,8}"
MOST_CARDS = 100


class PressForm(forms.Form):
    revision = forms.RegexField(
        rf"\A{_VERSION}(-{_VERSION}){{0,{MOST_CARDS}}}\Z"
    )  # as `joint.spelled` has it
    key = forms.SlugField(max_length=64)
    first = forms.BooleanField(required=False)


def together(request: HttpRequest) -> HttpResponse:
    """The address holds the ticks, so a card that arrives while the page is open comes unticked."""
    desk = load_desk()
    cards = stops_first(desk.open_cards())
    if "card" not in request.GET:
        return _all_ticked([card.number for card in cards])
    asked = [each for each in request.GET.getlist("card")[:MOST_CARDS] if each.isdecimal() and len(each) < 10]
    numbers = {door.renewed_as(desk, int(each)) for each in asked}
    ticked = [card for card in cards if card.number in numbers]
    context = {
        "cards": show(cards),
        "ticked": numbers,
        "count": len(ticked),
        "effect": joint.effect(desk, ticked),
        "seen": joint.spelled(joint.versions(ticked)),
        "decided": show(_decided(numbers - {card.number for card in cards})),
    }
    return render(request, "cards/together.html", context)


def _decided(numbers: set[int]) -> list[Card]:
    return [row.card for row in Proposal.objects.filter(number__in=numbers).order_by("number")]


def _all_ticked(numbers: list[int]) -> HttpResponse:
    return redirect(reverse("together") + "?" + urlencode({"card": numbers or ""}, doseq=True))


@action
def review(request: HttpRequest) -> HttpResponse:
    with door.reviewing() as desk:
        return _all_ticked([card.number for card in desk.open_cards()])


@action
def press(request: HttpRequest) -> HttpResponse:
    form = PressForm(request.POST)
    if not form.is_valid():
        raise Problem(BAD_REQUEST)
    given = form.cleaned_data
    seen = {int(number): int(at) for number, at in (each.split(".") for each in given["revision"].split("-"))}
    pressed = door.press_together(seen, f"web:{given['key']}", CHANNEL, given["first"])
    return JsonResponse(pressed._asdict() | {"seconds": door.ARMED_FOR.seconds})
