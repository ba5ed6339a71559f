"""One channel post, wherever it was read from."""

import re
from dataclasses import dataclass
from datetime import datetime

URL = re.compile(r"https?://[^\s<>\"'()\[\]]+", re.IGNORECASE)
_TELEGRAM = re.compile(r"https?://(?:www\.)?(?:t|telegram)\.(?:me|org|dog)(?:[/?#]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Post:
    channel: str
    number: int
    posted_at: datetime | None
    text: str
    links: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    forwarded_from: str = ""
    html: str = ""

    @property
    def sources(self) -> list[str]:
        """Links that could back the post up. A link into Telegram is a signature or another rumour."""
        written = [url.rstrip(".,!*") for url in URL.findall(self.text)]
        return [url for url in dict.fromkeys([*self.links, *written]) if not _TELEGRAM.match(url)]
