"""What surrounds every page. Nothing is read until a template asks for it."""

from functools import cached_property

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from trading_room.pages import navigation


class Frame:
    def __init__(self, request: HttpRequest, path: str) -> None:
        self.path = path
        # A live refresh wants the content alone, and must not use up the flash messages.
        self.refreshing = "X-Live" in request.headers

    @cached_property
    def sections(self) -> list[navigation.Section]:
        return navigation.sections(self.path)

    @property
    def tabs(self) -> list[navigation.Tab]:
        return next((each.tabs for each in self.sections if each.current and len(each.tabs) > 1), [])


def context(request: HttpRequest) -> dict[str, Frame]:
    return {"frame": Frame(request, request.path)}


def live_parts(request: HttpRequest) -> HttpResponse:
    return render(request, "parts/frame.html", {"frame": Frame(request, request.GET.get("at", "/"))})


urlpatterns = [path("frame/", live_parts, name="frame")]
