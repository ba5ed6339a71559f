"""Read the HTML of a channel's public preview, t.me/s/<channel>."""

import re
from dataclasses import dataclass
from datetime import datetime

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from agents.scout.sources.post import URL, Post

_PART = ".tgme_widget_message"
_POST_ID = re.compile(r"(\w+)/(\d{1,15})")
_BACKGROUND = re.compile(r"background-image:\s*url\(['\"]?(https?://[^'\")]+)")


class Unavailable(Exception):
    """The channel could not be read, which is not the same as having no news."""

    def __str__(self) -> str:
        return "채널 피드(feed)가 없는 페이지입니다. 없는 채널이거나, 비공개이거나, 미리보기가 꺼져 있습니다"


@dataclass(frozen=True)
class Page:
    title: str
    posts: list[Post]
    lowest_number: int | None  # Counts service posts too, so that paging can step over them.


def parse_page(html: str | bytes) -> Page:
    soup = BeautifulSoup(html, "html.parser")
    blocks = {
        (found[1], int(found[2])): block
        for block in soup.select(f"{_PART}[data-post]")
        if (found := _POST_ID.fullmatch(str(block["data-post"])))
    }
    if not blocks and not soup.select_one(".tgme_channel_history, .tme_no_messages_found"):
        raise Unavailable
    posts = [
        _post(channel, number, block)
        for (channel, number), block in blocks.items()
        if "service_message" not in block.get_attribute_list("class")
    ]
    title = _text(soup.select_one(".tgme_channel_info_header_title"))
    return Page(title, posts, min((number for _, number in blocks), default=None))


def _post(channel: str, number: int, block: Tag) -> Post:
    html = str(block)
    previews = block.select(f"a{_PART}_link_preview[href]")
    # A quoted reply and a link preview carry text of their own, which is someone else's. So does
    # the notice about what a browser cannot show.
    for borrowed in block.select(f"{_PART}_reply, {_PART}_link_preview, .message_media_not_supported"):
        borrowed.extract()
    body = block.select_one(f"{_PART}_text") or block.select_one(f"{_PART}_poll_question")
    anchors = [*(body.select("a[href]") if body else []), *previews]
    links = (str(anchor["href"]).replace("&amp;", "&") for anchor in anchors)
    photos = (_BACKGROUND.search(str(photo.get("style"))) for photo in block.select(f"{_PART}_photo_wrap"))
    time = block.select_one(f"{_PART}_date time[datetime]")
    origin = block.select_one(f"{_PART}_forwarded_from_name") or block.select_one(f"{_PART}_forwarded_from")
    return Post(
        channel=channel,
        number=number,
        posted_at=_moment(time),
        text=_text(body),
        links=tuple(dict.fromkeys(link for link in links if URL.match(link))),
        images=tuple(photo[1] for photo in photos if photo),
        forwarded_from=_text(origin),
        html=html,
    )


def _moment(time: Tag | None) -> datetime | None:
    try:
        return datetime.fromisoformat(str(time["datetime"])) if time else None
    except ValueError:
        return None


def _text(node: Tag | None) -> str:
    """The text as a browser shows it: only tags break lines."""
    pieces = []
    for child in node.descendants if node else ():
        if type(child) is NavigableString:
            pieces.append(re.sub(r"\s*\n\s*", " ", child))
        elif isinstance(child, Tag) and child.name in ("br", "blockquote", "pre"):
            pieces.append("\n")
    return "\n".join(line.strip() for line in "".join(pieces).split("\n")).strip()
