from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.urls import path

from trading_room import vitals


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        status = "ok" if settings.DEMO else vitals.health()
    except Error:
        status = "database unreachable"
    return JsonResponse({"status": status}, status=200 if status == "ok" else 503)


urlpatterns = [path("health/", health, name="health")]
