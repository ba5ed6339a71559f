from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters

from approvals.telegram import pairing
from approvals.telegram.models import Outgoing
from installation import state
from installation.problems import Problem


@sensitive_post_parameters("token")
def telegram_settings(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and not settings.DEMO:
        try:
            _change(request.POST.get("do", ""), request.POST.get("token", "").strip())
        except Problem as problem:
            messages.error(request, str(problem))
        return redirect("telegram_settings")
    context = {
        "demo": settings.DEMO,
        "has_token": bool(pairing.token()),
        "owner": pairing.owner(),
        "code": pairing.code(),
        "health": state.get("telegram", {}),
        "unsent": Outgoing.objects.filter(state=Outgoing.State.PENDING).count(),
    }
    return render(request, "telegram/settings.html", context)


def _change(action: str, token: str) -> None:
    if action == "token" and not token:
        raise Problem("토큰을 붙여 넣어 주세요.")
    if action in ("token", "forget"):
        pairing.set_token(token)
    elif action == "unpair":
        pairing.unpair()
    if pairing.token() and pairing.owner() is None:
        pairing.new_code()


urlpatterns = [path("settings/telegram/", telegram_settings, name="telegram_settings")]
