"""A stock's dossier. Each part names its source and date, and is None or empty when nothing was known."""

from datetime import date, datetime

from msgspec import Struct

from market.financials import Description, Document, Period


class Move(Struct, frozen=True):
    label: str  # 1개월
    since: date
    pct: float
    index_pct: float | None


class Trend(Struct, frozen=True):
    """In the stock's own currency, from closes. Dividends are left out."""

    source: str
    day: date
    close: float
    index: str
    moves: tuple[Move, ...]
    since: date  # where `high` and `low` start: a year back, or where the history does
    high: float
    low: float
    points: tuple[tuple[date, float, float | None], ...]  # day, close, the index's close


class Range(Struct, frozen=True):
    """The stock's own past PER."""

    low: float
    median: float
    high: float
    estimated: bool  # from price and profit, as if the number of shares had not changed
    points: tuple[tuple[date, float], ...]


class Peers(Struct, frozen=True):
    """The other profitable companies of its sector whose figures are stored."""

    count: int
    median_per: float


class Valuation(Struct, frozen=True, kw_only=True):
    """`per` and the percentages are at the dossier's price; the figures for a share are those of `day`."""

    source: str
    day: date
    per: float | None = None
    pbr: float | None = None
    forward_per: float | None = None
    eps: float | None = None
    dividend_yield_pct: float | None = None
    target: float | None = None  # analysts' mean
    target_gap_pct: float | None = None
    analysts: int | None = None
    past: Range | None = None


class NetBuying(Struct, frozen=True):
    """Shares, over the last `days` sessions. A party with a gap in them is None."""

    source: str
    days: int
    first: date
    last: date
    foreign: int | None
    institution: int | None
    individual: int | None


class NextResults(Struct, frozen=True):
    source: str
    day: date
    certainty: str  # 예정, 추정 or 보고서 제출 기한


class Story(Struct, frozen=True):
    id: int
    title: str
    text: str
    source: str
    url: str
    published_at: datetime
    seen_at: datetime


class Dossier(Struct, frozen=True, kw_only=True):
    ticker: str
    name: str
    as_of: datetime
    currency: str  # of its prices; a period names its own
    sector: str = ""
    is_fund: bool = False
    price: float | None = None
    priced_at: datetime | None = None
    description: Description | None = None
    described_on: date | None = None
    trend: Trend | None = None
    valuation: Valuation | None = None
    peers: Peers | None = None
    quarters: tuple[Period, ...] = ()  # oldest first
    years: tuple[Period, ...] = ()
    flows: tuple[NetBuying, ...] = ()
    next_results: NextResults | None = None
    news: tuple[Story, ...] = ()  # newest first
    filings: tuple[Document, ...] = ()
    gaps: tuple[str, ...] = ()  # why something is missing or old, and what to do about it
