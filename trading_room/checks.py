"""The installation's own state, for `doctor`."""

import os
import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection

from installation import secrets
from installation.checks import Check
from installation.models import Job
from ledger.records import load_account

LOW_DISK_BYTES = 500_000_000


def checks() -> list[Check]:
    return [_folder(), *filter(None, [secrets.damage()]), _account(), *_redis(), *_failed_jobs()]


def _folder() -> Check:
    home = Path(settings.HOME)
    free = shutil.disk_usage(home).free
    detail = f"{home} (남은 공간 {free / 1e9:,.1f}GB)"
    if not os.access(home, os.W_OK):
        return Check("데이터 폴더", "failed", detail, "쓰기 권한을 주거나 TRADING_ROOM_HOME을 바꾸세요.")
    if free < LOW_DISK_BYTES:
        return Check("데이터 폴더", "warning", detail, "디스크 공간을 비우세요.")
    return Check("데이터 폴더", "ok", detail)


def _account() -> Check:
    if account := load_account():
        paused = ", 거래 중지 중" if account.paused else ""
        return Check("계좌", "ok", f"{account.mode_label} ({connection.display_name}){paused}")
    return Check(
        "계좌", "warning", "아직 없습니다.", "`./run up`이 알려 주는 링크를 열어 처음 설정을 마치세요."
    )


def _redis() -> list[Check]:
    if not settings.REDIS_URL:
        return []
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=5) as server:
            server.ping()
    except redis.RedisError:
        return [Check("Redis", "failed", "응답이 없습니다.", "Redis가 켜져 있는지와 REDIS_URL을 확인하세요.")]
    return [Check("Redis", "ok", "응답합니다.")]


def _failed_jobs() -> list[Check]:
    kinds = sorted(set(Job.objects.filter(state=Job.State.FAILED).values_list("kind", flat=True)))
    fix = "설정·상태 › 상태에서 원인을 보고 다시 실행하세요."
    return [Check("실패한 작업", "warning", ", ".join(kinds), fix)] if kinds else []
