from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.urls import path

from agents.scan import stops
from installation import secrets
from trading_room.work.heartbeat import is_beating


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        status = "ok" if settings.DEMO else _status()
    except Error:
        status = "database unreachable"
    return JsonResponse({"status": status}, status=200 if status == "ok" else 503)


def _status() -> str:
    if not is_beating():
        return "scheduler silent"
    if (damage := secrets.damage()) and damage.result == "failed":
        return "secrets unreadable"
    return "stops unchecked" if stops.lapse() else "ok"


urlpatterns = [path("health/", health, name="health")]
