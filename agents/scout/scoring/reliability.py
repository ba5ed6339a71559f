"""How far a post can be trusted before anyone checks it: channel weight × specificity × link factor."""

import re
from dataclasses import dataclass

_BARE = 0.2  # The specificity of a post with nothing checkable; the four kinds below make up the rest of 1.
_DATE = re.compile(
    r"\d\s?(?:분기|년|월)|(?<!\d)\d{1,2}일|(?<![\da-z])[1-4][qh](?:\d\d)?(?![a-z])|\bq[1-4]\b"
    r"|20\d\d[./-]\s?\d\d?|(?<![\d/])\d\d?/\d\d?(?![\d/])"
)
_KINDS = (
    ("수치", 0.15, re.compile(r"\d")),
    ("비율", 0.25, re.compile(r"\d\s?(?:%|퍼센트|bp|배(?![럴터]))")),
    ("금액", 0.25, re.compile(r"\d\s?(?:[십백천]?[만억조]|천?\s?(?:원|달러|엔|위안|유로))|[$₩€¥]\s?\d")),
    ("날짜", 0.15, _DATE),
)
_NOT_A_FIGURE = re.compile(
    r"(?<![\d,])\d{6}(?![\d,원])|^\W*\d\d?[.)]\s", re.MULTILINE
)  # Codes, list numbers.


@dataclass(frozen=True)
class Reliability:
    score: float
    reason: str
    passed: bool


@dataclass(frozen=True)
class Gate:
    channel_weight: float = 0.8
    no_link_factor: float = 0.7
    least: float = 0.4

    def assess(self, folded: str, *, linked: bool) -> Reliability:
        """`folded` comes from `matcher.fold`, so digits inside a web address do not count."""
        text = _NOT_A_FIGURE.sub(" ", folded)
        found = {kind: share for kind, share, pattern in _KINDS if pattern.search(text)}
        specificity = _BARE + sum(found.values())
        link = 1.0 if linked else self.no_link_factor
        score = round(self.channel_weight * specificity * link, 3)
        reason = (
            f"채널 가중치 {self.channel_weight:g} × 구체성 {specificity:.2f}({'·'.join(found) or '수치 없음'})"
            f" × 링크 {link:g}({'출처 링크 있음' if linked else '출처 링크 없음'})"
        )
        return Reliability(score, reason, passed=score >= self.least)
