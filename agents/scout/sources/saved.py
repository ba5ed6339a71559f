"""Posts from a file: a saved channel page, or JSON lines with `ch`, `id`, `ts` and `text`."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from agents.scout.sources.post import Post
from installation.clock import KST
from installation.problems import Problem
from market.files.table import dates
from market.files.table.cells import BadCell
from market.files.table.sheets import Limit, decode, load

LIMIT = Limit(megabytes=50, unpacked_megabytes=50, rows=100_000)
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")  # Not str.splitlines: JSON text may hold a bare U+2028.


def read_posts(source: Path | str | bytes) -> list[Post]:
    text = decode(load(source, LIMIT)).lstrip("\ufeff")
    if text.lstrip().startswith("<"):
        return _from_page(text)
    records = _records(text)
    LIMIT.check_rows(len(records))
    return [_post(record, place) for place, record in records]


def _from_page(html: str) -> list[Post]:
    from agents.scout.sources.page import Unavailable, parse_page

    try:
        return parse_page(html).posts
    except Unavailable as error:
        raise Problem(f"{error}. t.me/s/채널이름 주소의 페이지를 저장해 주세요.") from None


def _records(text: str) -> list[tuple[str, Any]]:
    if text.lstrip().startswith("["):
        return [(f"{index}번째 글", record) for index, record in enumerate(_json(text, "파일"), 1)]
    lines = ((f"{index}번째 줄", line) for index, line in enumerate(_LINE_BREAK.split(text), 1))
    return [(place, _json(line, place)) for place, line in lines if line.strip()]


def _json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Problem(
            f"{place}이 JSON이 아닙니다. 저장한 채널 페이지나, 한 줄에 글 하나인 JSON 파일을 주세요."
        ) from None


def _post(record: Any, place: str) -> Post:
    if not isinstance(record, dict) or not isinstance(record.get("text", 0), str | None):
        raise Problem(f'{place}에 글 내용("text")이 없습니다.')
    # Exports that carry only a permalink have the channel and the number in it.
    permalink = re.search(r"t\.me/(\w+)/(\d+)", str(record.get("link", "")))
    number = str(record.get("id", permalink[2] if permalink else "")).strip().removesuffix(".0")
    if not re.fullmatch(r"[0-9]{1,15}", number):
        raise Problem(f'{place}에 글 번호("id")가 없거나 정수가 아닙니다.')
    channel = str(record.get("ch") or (permalink[1] if permalink else ""))
    text = (record["text"] or "").encode(errors="replace").decode()  # An export may cut an emoji in half.
    return Post(channel, int(number), _moment(record.get("ts") or record.get("date"), place), text)


def _moment(written: Any, place: str) -> datetime | None:
    """Epoch seconds or a written time, Korean time unless it says otherwise."""
    if not written:
        return None
    try:
        if isinstance(written, int | float):
            return datetime.fromtimestamp(written, KST)
        return dates.moment(written.strip())
    except (BadCell, ValueError, OverflowError, OSError, AttributeError):
        raise Problem(f'{place}의 시각("ts")을 읽을 수 없습니다. 2026-07-01 09:30처럼 적어 주세요.') from None
