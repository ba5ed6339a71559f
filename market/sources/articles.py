"""What is kept of a news item's or a feed entry's markup and link."""

from html import unescape

from django.utils.html import strip_tags

LONGEST_LINK = 1000


def plain_text(markup: str) -> str:
    spaced = markup.replace("\0", "").replace("</p>", "</p> ").replace("<br", " <br")
    return " ".join(unescape(strip_tags(spaced)).split())


def web_link(url: str) -> str:
    """Empty unless it is an http(s) address that can be stored."""
    usable = url.startswith(("http://", "https://")) and len(url) <= LONGEST_LINK and url.isprintable()
    return url if usable else ""
