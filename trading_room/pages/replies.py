"""Answers to a button. What the button changed reaches the page by live refresh."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from installation.problems import Problem

View = Callable[..., HttpResponse]


def done(toast: str = "") -> HttpResponse:
    response = HttpResponse(status=204)
    return trigger_client_event(response, "toast", {"value": toast}) if toast else response


def action(view: View) -> View:
    """POST only. A `Problem` becomes one line of plain text, which the page shows."""

    @wraps(view)
    def refusing_plainly(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except Problem as problem:
            return HttpResponse(str(problem), status=422, content_type="text/plain; charset=utf-8")

    return require_POST(refusing_plainly)
