"""Filters and tags that every template has without loading them. A missing value shows as a dash."""

import json
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django import template
from django.core.serializers.json import DjangoJSONEncoder
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from approvals.chat import describe
from installation import clock, wording
from installation.wording import Number
from market.models import Instrument
from market.money import USD, Money, beside
from market.venues import KRX, venue_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

register = template.Library()

MISSING = "–"


def dash_if_missing(write: Callable[..., str]) -> Callable[..., str]:
    def shown(value: Any, digits: int | None = None) -> str:
        if value is None or value == "" or value != value:
            return MISSING
        return write(value) if digits is None else write(value, digits)

    return shown


def number(value: Number, digits: int = 0) -> str:
    return f"{value:z,.{digits}f}"


def day(when: date) -> str:
    local = clock.day_of(when) if isinstance(when, datetime) else when
    year = "" if local.year == clock.today().year else f"{local.year}년 "
    return f"{year}{local.month}월 {local.day}일"


def time_of_day(when: datetime) -> str:
    return f"{when.astimezone(clock.KST):%H:%M}"


def age(when: datetime) -> str:
    passed = clock.now() - when
    return "방금" if passed.total_seconds() < 60 else f"{wording.span(passed).split()[0]} 전"


def time_left(until: datetime) -> str:
    return f"{wording.span(until - clock.now())} 남음" if until > clock.now() else "기한 지남"


for write in (
    wording.won,
    wording.signed_won,
    wording.short_won,
    wording.shares,
    wording.percent,
    wording.signed_percent,
    wording.frequency,
    wording.moment,
    wording.span,
    beside,
    number,
    day,
    time_of_day,
    age,
    time_left,
):
    register.filter(write.__name__, dash_if_missing(write))


register.filter(describe.cash_and_costs)
register.filter(describe.fill_price)


@register.filter
def day_after(when: date, earlier: date) -> str:
    """The end of a range. With no year, it would be read in its beginning's."""
    is_this_year = when.year == clock.today().year
    return f"{when.year}년 {day(when)}" if is_this_year and earlier.year != when.year else day(when)


@register.simple_tag
def price_at_rate(ticker: str, won: float, rate: float | None) -> str:
    """A past price of which the won and that day's rate were kept."""
    abroad = venue_of(ticker).currency is USD
    return beside(Money.dollars(str(won / rate)) if rate and abroad else Money(round(won)), won)


@register.filter
def listed_as(company: Instrument) -> str:
    """KOSPI, KOSPI ETF, 미국 or 미국 ETF."""
    venue = venue_of(company.code)
    return f"{company.market if venue is KRX else venue.label} {'ETF' * company.is_etf}".strip()


@register.filter
def tone(value: Number | str | None) -> str:
    """The colour class of a gain or loss, or of a side."""
    if isinstance(value, str):
        return {"BUY": "up", "SELL": "down"}.get(value, "")
    return "" if not value else "up" if value > 0 else "down"


@register.filter
def link(url: str, text: str = "") -> str:
    """A link to an address from outside; anything but http(s) stays text."""
    if not _is_web_address(url or ""):
        return text or url or ""
    return format_html('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>', url, text or url)


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown().render(text or ""))


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
    parser.validateLink = _is_web_address  # type: ignore[method-assign]
    # Column alignment would be an inline style, which the content security policy refuses.
    parser.add_render_rule("th_open", lambda *_: "<th>")
    parser.add_render_rule("td_open", lambda *_: "<td>")
    return parser


def _is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


@register.simple_tag
@lru_cache(maxsize=4096, typed=True)
def url(name: str, *arguments: object) -> str:
    """In the place of Django's, which works each of a table's hundred links out afresh."""
    return reverse(name, args=arguments)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


@register.simple_tag
def chart(spec: dict[str, Any], label: str, size: str = "") -> SafeString:
    return format_html(
        '<trading-chart class="{}" role="img" aria-label="{}" spec="{}"></trading-chart>',
        size,
        label,
        json.dumps(spec, cls=DjangoJSONEncoder, ensure_ascii=False, separators=(",", ":")),
    )


@register.simple_tag
def weight_bar(weight: float, anchor: float) -> SafeString:
    """How far a holding has come towards its anchor, which is the tick."""
    full = max(weight, anchor * 1.25) or 1
    return _weight_bar(round(weight * 100 / full), round(anchor * 100 / full), bool(anchor))


@lru_cache(maxsize=512)
def _weight_bar(filled_pct: int, tick_pct: int, has_tick: bool) -> SafeString:
    return format_html(
        '<svg class="weight-bar" aria-hidden="true"><rect y="3" width="100%" height="4" rx="2"/>'
        '<rect y="3" width="{}%" height="4" rx="2"/><rect x="{}%" width="{}" height="10" rx="1"/></svg>',
        filled_pct,
        tick_pct,
        2 if has_tick else 0,
    )


@register.simple_tag
def sparkline(values: Sequence[Number]) -> str:
    if len(values) < 2:
        return ""
    low, high = float(min(values)), float(max(values))
    heights = [100 * (high - float(value)) / (high - low) if high > low else 50 for value in values]
    points = " ".join(f"{index},{height:.0f}" for index, height in enumerate(heights))
    return format_html(
        '<svg class="spark {0}" viewBox="0 0 {1} 100" preserveAspectRatio="none" '
        'role="img" aria-label="최근 가격 흐름">'
        '<polygon points="0,100 {2} {1},100"/><polyline points="{2}"/></svg>',
        tone(float(values[-1]) - float(values[0])),
        len(values) - 1,
        points,
    )
