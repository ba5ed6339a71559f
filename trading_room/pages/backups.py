from collections.abc import AsyncIterator
from pathlib import Path

from django.conf import settings
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import content_disposition_header

from installation import tasks
from installation.models import Job
from trading_room.upkeep import backups

PAGE_SIZE = 30
CHUNK = 256 * 1024


def backup_list(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and not settings.DEMO:
        tasks.BACKUP.enqueue()
        return redirect("backups")
    context = {
        "page": Paginator(backups.stored(), PAGE_SIZE).get_page(request.GET.get("page")),
        "working": tasks.BACKUP.is_waiting(),
        "failure": Job.objects.filter(kind__in=("backup", "daily_backup"), state=Job.State.FAILED).first(),
        "kept": backups.AUTOMATIC_KEPT,
        "demo": settings.DEMO,
    }
    return render(request, "backups/list.html", context)


def backup_file(request: HttpRequest, name: str) -> StreamingHttpResponse:
    backup = next((backup for backup in backups.stored() if backup.path.name == name), None)
    if backup is None:
        raise Http404
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": str(backup.size),
        "Content-Encoding": "identity",  # already compressed
    }
    return StreamingHttpResponse(_chunks(backup.path), content_type="application/zip", headers=headers)


async def _chunks(file: Path) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read an ordinary FileResponse into memory whole."""
    with file.open("rb") as content:
        while chunk := content.read(CHUNK):
            yield chunk


urlpatterns = [
    path("settings/backups/", backup_list, name="backups"),
    path("settings/backups/<str:name>", backup_file, name="backup_file"),
]
