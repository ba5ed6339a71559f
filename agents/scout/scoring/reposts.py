"""Recognise a story that has been told before, so that it is verified and counted once."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, TypeVar
from urllib.parse import urlsplit

Key = TypeVar("Key")

MEMORY = timedelta(days=3)
_SHINGLE = 5
_SAME_WORDS = 0.8
_FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?(?=\s?(?:%|[조억만원배]|달러))")
_TRACKING = re.compile(r"utm_|fbclid|gclid|ref=|sid=|from=")


def figures(folded: str) -> frozenset[str]:
    """The amounts and percentages in a text."""
    return frozenset(figure.replace(",", "") for figure in _FIGURE.findall(folded))


@dataclass(frozen=True)
class Story:
    at: datetime
    tickers: frozenset[str]
    letters: str
    figures: frozenset[str]
    articles: frozenset[str]

    @classmethod
    def of(cls, at: datetime, tickers: list[str], folded: str, links: list[str]) -> "Story":
        letters = re.sub(r"\W", "", folded)
        return cls(at, frozenset(tickers), letters, figures(folded), frozenset(map(_article, links[:1])))

    def repeats(self, earlier: "Story") -> bool:
        """The same link or nearly the same words. A new figure or company makes it a new claim to check."""
        if (
            not earlier.at <= self.at <= earlier.at + MEMORY
            or self.tickers - earlier.tickers
            or self.figures - earlier.figures
        ):
            return False
        if self.articles & earlier.articles:
            return True
        ours, theirs = _shingles(self.letters), _shingles(earlier.letters)
        return len(ours & theirs) >= _SAME_WORDS * min(len(ours), len(theirs))


class Stories(Generic[Key]):
    """Recent stories, each under the key of the post that told it first."""

    def __init__(self) -> None:
        self._by_ticker: dict[str, list[tuple[Key, Story]]] = defaultdict(list)

    def original_of(self, story: Story) -> Key | None:
        told = self._by_ticker[min(story.tickers)]
        return next((key for key, earlier in told if story.repeats(earlier)), None)

    def add(self, key: Key, story: Story) -> None:
        for ticker in story.tickers:
            self._by_ticker[ticker].append((key, story))


def _shingles(letters: str) -> set[str]:
    return {letters[start : start + _SHINGLE] for start in range(max(1, len(letters) - _SHINGLE + 1))}


def _article(link: str) -> str:
    try:
        parts = urlsplit(link)
    except ValueError:
        return link
    query = sorted(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    return f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')}?{'&'.join(query)}"
