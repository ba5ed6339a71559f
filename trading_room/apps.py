from typing import Any

from django.apps import AppConfig
from django.conf import settings

from installation.changes import changed


class SiteConfig(AppConfig):
    name = "trading_room"

    def ready(self) -> None:
        from installation.jobs import job_ready

        changed.connect(_tell_open_pages)
        if settings.REDIS_URL:
            job_ready.connect(wake_worker)


def _tell_open_pages(topics: tuple[str, ...], **_: Any) -> None:
    from trading_room.running.broadcast import tell_open_pages

    tell_open_pages(topics)


def wake_worker(job_id: int, kind: str, **_: Any) -> None:
    from trading_room.celery import wake

    wake(job_id, kind)
