"""The free steps that every post goes through: whom it is about, which way it leans, how reliable it is."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from agents.scout.companies.matcher import Matcher, Mention, fold
from agents.scout.scoring.reliability import Gate, Reliability
from agents.scout.scoring.reposts import Stories, Story
from agents.scout.scoring.stance import Stance, read_stance
from agents.scout.sources.post import Post
from market.venues import KRX, venue_of

MOST_SUBJECTS = 3
_HEADLINE_LENGTH = 160
_OPENING_LENGTH = 250
_DWELT_ON = 4  # mentions


@dataclass(frozen=True)
class Screened:
    post: Post
    folded: str
    mentions: list[Mention]
    reliability: Reliability

    @property
    def tickers(self) -> list[str]:
        return _tickers(self.mentions)

    @cached_property
    def subjects(self) -> dict[str, Stance]:
        """A Korean post names US companies as customers and context, so its Korean ones come first."""
        korean = [each for each in self.mentions if venue_of(each.ticker) is KRX]
        return _subjects(self.folded, korean) or _subjects(self.folded, self.mentions)

    def story(self, at: datetime) -> Story:
        return Story.of(at, list(self.subjects), self.folded, self.post.sources)


@dataclass(frozen=True)
class Call:
    """A post's claim about one company, past the reliability gate."""

    channel: str
    number: int
    at: datetime
    ticker: str
    stance: Stance
    reliability: float
    repost: bool


def screen(post: Post, matcher: Matcher, gate: Gate) -> Screened:
    folded = fold(post.text).strip()
    mentions = matcher.mentions(folded)
    score = gate.assess(folded, linked=bool(post.sources))
    return Screened(post, folded, mentions, score)


def calls_in(posts: Iterable[Post], matcher: Matcher, gate: Gate) -> Iterator[Call]:
    """The calls in saved posts, oldest first. Each depends only on posts up to its own moment."""
    stories: Stories[int] = Stories()
    dated = sorted(((post.posted_at, post) for post in posts if post.posted_at), key=lambda pair: pair[0])
    for index, (at, post) in enumerate(dated):
        screened = screen(post, matcher, gate)
        if not screened.subjects or not screened.reliability.passed:
            continue
        story = screened.story(at)
        repost = stories.original_of(story) is not None
        if not repost:
            stories.add(index, story)
        for ticker, stance in screened.subjects.items():
            yield Call(post.channel, post.number, at, ticker, stance, screened.reliability.score, repost)


def _tickers(mentions: Iterable[Mention]) -> list[str]:
    return list(dict.fromkeys(mention.ticker for mention in mentions))


def _subjects(folded: str, mentions: list[Mention]) -> dict[str, Stance]:
    """Those in the headline, else the few it opens with or dwells on. A market round-up is about none."""
    headline = folded[:_HEADLINE_LENGTH].partition("\n")[0]
    headlined = _tickers(mention for mention in mentions if mention.start < len(headline))
    counts = Counter(mention.ticker for mention in mentions)
    subjects = headlined or _tickers(
        mention
        for mention in mentions
        if mention.start < _OPENING_LENGTH or counts[mention.ticker] >= _DWELT_ON
    )
    if len(headlined or counts) > MOST_SUBJECTS:
        return {}
    if len(headlined) == 1:
        return {headlined[0]: read_stance(headline, folded[len(headline) :])}
    return {ticker: read_stance("", _passages(folded, mentions, ticker)) for ticker in subjects}


def _passages(folded: str, mentions: list[Mention], ticker: str) -> str:
    """What follows each mention on its line, up to where the talk turns to another company."""
    passages = set()
    for index, mention in enumerate(mentions):
        if mention.ticker != ticker:
            continue
        line = folded[mention.start : mention.start + _HEADLINE_LENGTH].partition("\n")[0]
        end, listed_until = mention.start + len(line), mention.end
        for other in mentions[index + 1 : index + 1 + MOST_SUBJECTS]:
            if other.ticker != ticker and other.start - listed_until > 3:
                end = min(end, other.start)
            listed_until = other.end
        passages.add(folded[mention.start : end])
    return "\n".join(passages)
