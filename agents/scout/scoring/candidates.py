"""Saved posts as dated watchlist candidates, for a replay: by rule, with the web off."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.scout.companies.matcher import Matcher
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.screening import calls_in
from agents.scout.sources.post import Post


@dataclass(frozen=True)
class Candidate:
    ticker: str
    at: datetime
    until: datetime
    conviction: float
    channel: str
    number: int


def candidates(
    posts: Iterable[Post],
    names: Mapping[str, str],
    chart_strength: Callable[[str, datetime], float | None],
    preferences: ScoutPreferences,
) -> list[Candidate]:
    """Oldest first. `chart_strength(ticker, at)` must see nothing after `at`, and gives None without bars."""
    scale, stay = preferences.scale, timedelta(days=preferences.watch_days)
    found = []
    for call in calls_in(posts, Matcher(names), preferences.gate):
        if call.stance != "bullish" or call.repost:
            continue
        conviction = scale.conviction(call.reliability, 0, chart_strength(call.ticker, call.at) or 0)
        if scale.grade(conviction, 0, call.stance) == "BUY_CANDIDATE":
            found.append(
                Candidate(call.ticker, call.at, call.at + stay, conviction, call.channel, call.number)
            )
    return found
