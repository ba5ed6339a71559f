from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

from django.apps import AppConfig
from django.conf import settings

from installation.changes import changed
from trading_room.running.courier import Courier


class SiteConfig(AppConfig):
    name = "trading_room"

    def ready(self) -> None:
        from installation.jobs import job_ready

        changed.connect(_tell_open_pages)
        if settings.REDIS_URL:
            job_ready.connect(wake_worker)


def _tell_open_pages(topics: tuple[str, ...], **_: Any) -> None:
    from trading_room.running.broadcast import tell_open_pages

    _hint(tell_open_pages, topics)


def wake_worker(job_id: int, kind: str, **_: Any) -> None:
    from trading_room.celery import wake

    _hint(wake, job_id, kind)


def _hint(deliver: Callable[..., None], *hint: Hashable) -> None:
    if settings.REDIS_URL:
        _courier(deliver).send(*hint)
    else:
        deliver(*hint)


_courier = cache(Courier)
