"""Every page is the owner's, unless its view is marked `login_not_required`."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from ledger.records import load_account

OPEN_WITHOUT_PASSWORD = {"password", "sign_out"}
OPEN_WITHOUT_ACCOUNT = ("/setup/", "/settings/broker/", "/settings/models/", "/status/", "/frame/")


class OwnerOnlyMiddleware(MiddlewareMixin):
    # The middleware around it then runs on the view's thread too, and not with two changes of thread each.
    async_capable = False

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if not getattr(view, "login_required", True):
            return None
        detour = _detour(request)
        # htmx would follow a plain redirect and paste the whole page into a fragment.
        if detour and "HX-Request" in request.headers:
            return HttpResponseClientRedirect(urlsplit(detour["Location"]).path, status=401)
        return detour

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Cache-Control", "no-store")
        # A tab that outlived a sign-in takes the new token from its next refresh.
        if "X-Live" in request.headers and response.status_code == 200 and request.user.is_authenticated:
            response["X-CSRFToken"] = get_token(request)
        return response


def _detour(request: HttpRequest) -> HttpResponse | None:
    """Where the visitor must go first: sign-in, then a password, then the account."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    if request.resolver_match and request.resolver_match.url_name in OPEN_WITHOUT_PASSWORD:
        return None
    if not settings.DEMO and not request.user.has_usable_password():
        return redirect("password")
    if not request.path.startswith(OPEN_WITHOUT_ACCOUNT) and load_account() is None:
        return redirect("/setup/")
    return None
