"""The demo's clock controls."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from trading_room.demo import controls
from trading_room.pages.replies import action, done


@action
def advance(request: HttpRequest) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    return done(controls.advance(request.POST.get("step", "")))


urlpatterns = [path("demo/advance/", advance, name="demo_advance")]
