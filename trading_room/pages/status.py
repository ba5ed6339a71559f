"""Whether everything is running: sources, broker, scheduler, scan and jobs."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import URLValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from installation import clock, jobs, secrets, tasks
from installation.models import Job
from ledger.following import followed
from market import listing
from market.sources import dart, health
from market.sources.collect.marks import HISTORY
from market.sources.models import Collected, SourceHealth
from trading_room import vitals
from trading_room.work import ping

MOST_ROWS = 20


class DartKeyForm(forms.Form):
    key = forms.RegexField(
        r"^[0-9A-Za-z]{40}$",
        strip=True,
        required=False,
        label="인증키",
        widget=forms.PasswordInput({"autocomplete": "off"}),
        error_messages={"invalid": "인증키는 영문과 숫자 40자입니다."},
    )


class HeartbeatForm(forms.Form):
    address = forms.CharField(
        label="핑 주소",
        required=False,
        max_length=500,
        validators=[URLValidator(["https", "http"], message="https://로 시작하는 주소를 넣어 주세요.")],
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )


def status(
    request: HttpRequest, form: DartKeyForm | None = None, heartbeat: HeartbeatForm | None = None
) -> HttpResponse:
    order = [source.key for source in health.MARKET]
    sources = sorted(
        SourceHealth.objects.all(),
        key=lambda row: (
            not row.failing_since,
            order.index(row.key) if row.key in order else len(order),
            row.name,
        ),
    )
    late = Collected.objects.filter(kind=HISTORY, ticker__in=followed().everything).exclude(failed_at=None)
    missing = list(late.order_by("ticker")[:MOST_ROWS])
    names = listing.names(row.ticker for row in missing)
    context: dict[str, Any] = {
        "demo": clock.is_simulated(),
        "vitals": [*vitals.running(), *vitals.broker(), *vitals.upkeep(), *ping.checks()],
        "sources": sources,
        "missing": [(names[row.ticker], row) for row in missing],
        "rechecking": tasks.RECHECK_SOURCES.is_waiting(),
        "failed_jobs": Job.objects.filter(state=Job.State.FAILED).order_by("-pk")[:MOST_ROWS],
        "lab_kinds": (tasks.REPLAY.kind, tasks.SWEEP.kind),  # a failed run is started anew, not retried
        "has_dart_key": dart.available(),
        "has_heartbeat": bool(secrets.get(ping.ADDRESS)),
        "heartbeat": heartbeat or HeartbeatForm(),
        "form": form or DartKeyForm(),
    }
    return render(request, "status/page.html", context, status=400 if form or heartbeat else 200)


def notice(request: HttpRequest) -> HttpResponse:
    return render(request, "status/notice_slot.html")


@require_POST
def recheck(request: HttpRequest) -> HttpResponse:
    if not clock.is_simulated():
        tasks.RECHECK_SOURCES.enqueue()
    return redirect("status")


@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    if failed := Job.objects.filter(pk=pk, state=Job.State.FAILED).first():
        failed.delete()
        if "retry" in request.POST:
            jobs.enqueue(failed.kind, **failed.payload)
            messages.success(request, "작업을 다시 실행합니다.")
    return redirect("status")


@require_POST
def save_dart_key(request: HttpRequest) -> HttpResponse:
    form = DartKeyForm(request.POST)
    if not form.is_valid():
        return status(request, form)
    if "forget" in request.POST:
        secrets.put(dart.KEY_NAME, "")
        messages.success(request, "저장한 DART 인증키를 지웠습니다.")
    elif key := form.cleaned_data["key"]:
        secrets.put(dart.KEY_NAME, key)
        messages.success(request, "DART 인증키를 저장했습니다. 확인 결과는 자료 출처에 나옵니다.")
    return recheck(request)


@require_POST
def save_heartbeat(request: HttpRequest) -> HttpResponse:
    form = HeartbeatForm(request.POST)
    if not form.is_valid():
        return status(request, heartbeat=form)
    if "forget" in request.POST:
        ping.use("")
        messages.success(request, "꺼짐 알림을 껐습니다. 감시 서비스에서도 그 점검을 멈춰 주세요.")
    elif address := form.cleaned_data["address"]:
        ping.use(address)
        messages.success(request, "주소를 저장했습니다. 1분마다 신호를 보냅니다.")
    return redirect("status")


urlpatterns = [
    path("status/", status, name="status"),
    path("status/notice/", notice, name="source_notice"),
    path("status/recheck/", recheck, name="recheck_sources"),
    path("status/jobs/<int:pk>/", retry_job, name="retry_job"),
    path("status/dart/", save_dart_key, name="dart_key"),
    path("status/heartbeat/", save_heartbeat, name="heartbeat_address"),
]
