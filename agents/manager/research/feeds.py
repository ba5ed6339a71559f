"""The RSS and Atom feeds that the owner follows."""

import hashlib
import io
from calendar import timegm
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from agents.manager.models import Document, Feed
from agents.scout.companies.listed import everything_listed
from agents.scout.companies.matcher import Matcher
from agents.scout.sources.links import FetchError, fetch
from installation import changes, clock
from market.sources.articles import plain_text, web_link

MOST_ENTRIES, LONGEST_BODY = 50, 8000
KEPT_FOR = timedelta(days=365)


def read_feeds(feed_id: int | None = None) -> None:
    """Read one feed or all. A failure is kept on its feed, and does not stop the others."""
    feeds = list(Feed.objects.all() if feed_id is None else Feed.objects.filter(pk=feed_id))
    if not feeds:
        return
    companies = everything_listed()
    for feed in feeds:
        row = Feed.objects.filter(pk=feed.pk)
        try:
            title, entries = _parse(fetch(feed.url).body)
        except FetchError as error:
            row.update(error=str(error)[:300])
            continue
        if row.update(title=title, read_at=clock.now(), error=""):  # unless it was removed meanwhile
            _store(feed, entries, companies)
    Document.objects.filter(published_at__lt=clock.now() - KEPT_FOR).delete()
    changes.announce("research")


def _store(feed: Feed, entries: list[Any], companies: Matcher) -> None:
    documents = (_document(feed, entry, companies) for entry in entries)
    fresh = [each for each in documents if each.title and each.published_at >= clock.now() - KEPT_FOR]
    Document.objects.bulk_create(fresh, ignore_conflicts=True)


def _parse(body: bytes) -> tuple[str, list[Any]]:
    import feedparser

    # As a stream: given bytes, feedparser would first try them as the name of a file.
    parsed = feedparser.parse(io.BytesIO(body))
    if not parsed.get("version"):
        raise FetchError("RSS나 Atom 피드가 아닙니다. 웹 페이지가 아닌 피드 주소를 넣어 주세요")
    newest = sorted(parsed.entries, key=_published, reverse=True)[:MOST_ENTRIES]
    return _plain(parsed.feed.get("title", ""))[:200], newest


def _document(feed: Feed, entry: Any, companies: Matcher) -> Document:
    texts = [entry.get("summary", ""), *(part.get("value", "") for part in entry.get("content", ()))]
    body = _plain(max(texts, key=len))[:LONGEST_BODY]
    title, url = _plain(entry.get("title", ""))[:500] or body[:80], entry.get("link", "")
    tickers = companies.tickers(f"{title}\n{body}")
    return Document(
        feed=feed,
        key=hashlib.sha256((entry.get("id") or url or title).encode()).hexdigest(),
        title=title,
        body=body,
        url=web_link(url),
        tickers=f" {' '.join(tickers)} " if tickers else "",
        published_at=_published(entry),
        seen_at=clock.now(),
    )


def _published(entry: Any) -> datetime:
    field = "published" if "published" in entry else "updated"
    if korean := _korean_time(entry.get(field, "")):
        seconds = korean.timestamp()
    elif stamp := entry.get("published_parsed") or entry.get("updated_parsed"):
        seconds = timegm(stamp)
    else:
        return clock.now()
    return datetime.fromtimestamp(min(max(seconds, 0), clock.now().timestamp()), UTC)


def _korean_time(written: str) -> datetime | None:
    """A time with no zone, or in KST, which feedparser would take for UTC."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(written.removesuffix("KST").strip())
            return None if moment.tzinfo or written.endswith("-0000") else moment.replace(tzinfo=clock.KST)
    return None


def _plain(markup: str) -> str:
    return plain_text(markup[: LONGEST_BODY * 10])
