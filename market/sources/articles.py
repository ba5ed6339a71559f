"""What is kept of a news item, a feed entry or a filing."""

import re
from datetime import date, datetime, time, tzinfo
from html import unescape

from django.utils.html import strip_tags

from installation import clock

LONGEST_LINK = 1000
LONGEST_DOCUMENT = 400_000  # characters
FILING_HOURS_END = time(22)


def plain_text(markup: str) -> str:
    spaced = markup.replace("\0", "").replace("</p>", "</p> ").replace("<br", " <br")
    return " ".join(unescape(strip_tags(spaced)).split())


def web_link(url: str) -> str:
    """Empty unless it is an http(s) address that can be stored."""
    usable = url.startswith(("http://", "https://")) and len(url) <= LONGEST_LINK and url.isprintable()
    return url if usable else ""


def document_text(body: bytes) -> str:
    """A line for each paragraph or table row. DART's markup is neither HTML nor well-formed XML."""
    from bs4 import UnicodeDammit

    markup = " ".join((UnicodeDammit(body, ["utf-8", "cp949"]).unicode_markup or "").split())
    markup = re.sub(r"(?i)<(script|style|ix:header|summary)\b.*?(</\1>|$)", "", markup)
    markup = re.sub(r"(?i)<tr\b.*?(</tr>|$)", lambda row: _table_row(row[0]), markup)
    markup = re.sub(r"(?i)</?(p|div|br|li|h\d|title)\b[^<>]*>", "\n", markup)
    lines = (" ".join(line.split()) for line in unescape(_untagged(markup)).replace("\0", "").split("\n"))
    return "\n".join(filter(None, lines))[:LONGEST_DOCUMENT]


def _table_row(markup: str) -> str:
    cells = (
        _untagged(re.sub(r"(?i)<(br|/p)\b[^<>]*>", " ", cell)) for cell in re.split(r"(?i)</t[dheu]>", markup)
    )
    return f"\n{' | '.join(cell for cell in cells if unescape(cell).strip())}\n"


def _untagged(markup: str) -> str:
    return re.sub(r"<[/!?A-Za-z][^<>]*>", "", markup)


def known_at(filed: date, zone: tzinfo) -> datetime:
    """A regulator gives only the day, so a filing counts from that day's end, or from when we first saw it."""
    opens, ends = (datetime.combine(filed, hour, zone) for hour in (time.min, FILING_HOURS_END))
    return max(opens, min(ends, clock.now()))
