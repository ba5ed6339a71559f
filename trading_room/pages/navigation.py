"""The menu: one table of sections and their pages."""

from dataclasses import dataclass
from functools import cache

from django.urls import NoReverseMatch, reverse

# (label, icon, {URL name: tab label})
SECTIONS = [
    ("현황", "home", {"home": "현황", "book": "장부", "imports": "가져오기"}),
    (
        "결재함",
        "inbox",
        {
            "inbox": "결재함",
            "standing": "예약",
            "card_history": "지난 안건",
            "propose": "직접 제안",
            "blocks": "차단 기록",
        },
    ),
    ("종목", "stocks", {"stocks": "내 종목", "universe": "유니버스"}),
    ("스카우트", "scout", {"scout": "신호", "scout_channels": "채널"}),
    (
        "운용실",
        "office",
        {
            "reviews": "리뷰",
            "discovery": "발굴",
            "research": "리서치",
            "decisions": "판단 기록",
            "calls": "모델 호출",
        },
    ),
    ("보고서", "reports", {"reports": "보고서"}),
    ("성과", "performance", {"performance": "수익률", "scorecard": "판단 성적표", "taxes": "세금"}),
    ("리플레이", "replay", {"lab": "리플레이", "lab_sweeps": "설정 탐색"}),
    (
        "설정·상태",
        "settings",
        {
            "settings": "설정",
            "principles": "원칙",
            "status": "상태",
            "model_settings": "모델",
            "broker_settings": "증권사",
            "telegram_settings": "텔레그램",
            "calendar": "휴장일",
            "backups": "백업",
            "password": "비밀번호",
        },
    ),
]


@dataclass(frozen=True)
class Tab:
    label: str
    url: str
    current: bool


@dataclass(frozen=True)
class Section:
    label: str
    icon: str
    tabs: list[Tab]

    @property
    def url(self) -> str:
        return self.tabs[0].url

    @property
    def current(self) -> bool:
        return any(tab.current for tab in self.tabs)


def sections(path: str) -> list[Section]:
    """The current tab is the one whose address is the longest beginning of `path`."""
    urls = {name: url for _, _, pages in SECTIONS for name in pages if (url := _address(name))}
    above = [url for url in urls.values() if path == url or (url != "/" and path.startswith(url))]
    here = max(above, key=len, default="")
    return [
        Section(label, icon, tabs)
        for label, icon, pages in SECTIONS
        if (tabs := [Tab(pages[name], urls[name], urls[name] == here) for name in pages if name in urls])
    ]


@cache
def _address(name: str) -> str:
    try:
        return reverse(name)
    except NoReverseMatch:
        return ""
