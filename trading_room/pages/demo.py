"""The demo's clock controls, and its guided tour."""

from typing import NamedTuple

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme

from trading_room.demo import controls
from trading_room.demo.tour import STOPS, Stop
from trading_room.pages.replies import action, done

TOUR_KEY = "tour"


class Place(NamedTuple):
    stop: Stop
    number: int
    last: int


def place_on_tour(request: HttpRequest) -> Place | None:
    """A new visitor stands at its start. None once it is closed."""
    number = request.session.get(TOUR_KEY, 0)
    return None if number is None else Place(STOPS[number], number, len(STOPS) - 1)


@action
def advance(request: HttpRequest) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    return done(controls.advance(request.POST.get("step", "")))


@action
def tour(request: HttpRequest) -> HttpResponse:
    """Anything but a stop's number closes it."""
    if not (settings.DEMO and controls.is_invented()):
        raise Http404
    number = {str(each): each for each in range(len(STOPS))}.get(request.POST.get("stop", ""))
    request.session[TOUR_KEY] = number
    if number is not None:
        return redirect(STOPS[number].address)
    at = request.POST.get("at", "")
    return redirect(at if at.startswith("/") and url_has_allowed_host_and_scheme(at, None) else "home")


urlpatterns = [
    path("demo/advance/", advance, name="demo_advance"),
    path("demo/tour/", tour, name="demo_tour"),
]
