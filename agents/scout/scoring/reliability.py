"""How far a post can be trusted before anyone checks it: channel weight × specificity × link factor."""

import re
from dataclasses import dataclass

_BARE = 0.2  # The specificity of a post with nothing checkable; a figure and its kinds make up the rest of 1.
_FIGURE = 0.15
_KINDS = (
    ("비율", 0.25, re.compile(r"[0-9] ?(?:%|퍼센트|bp|배(?![럴터당]))")),
    (
        "금액",
        0.25,
        re.compile(
            r"[0-9](?:[십백천]?[만억조兆億]| ?[천만억조]? ?(?:원(?![익전유자가])|달러|엔(?![비진터])|위안|유로))|[$₩€¥] ?[0-9]"
        ),
    ),
    (
        "날짜",
        0.15,
        re.compile(r"[0-9](?: ?(?:분기|년|월)|일|[qh](?![a-z])|(?<=20[0-9]{2})[./-] ?[0-9]|/[0-9])"),
    ),
)
_NOT_A_FIGURE = re.compile(
    r"(?<![\d,])\d{4}[\da-z]\d(?![\d,])|^\W{0,5}\d\d?[.)]\s", re.MULTILINE
)  # Codes, lists.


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
        found = {kind: share for kind, share, pattern in _KINDS if pattern.search(folded)}
        if found or re.search("[0-9]", _NOT_A_FIGURE.sub("", folded)):
            found = {"수치": _FIGURE, **found}
        specificity = _BARE + sum(found.values())
        link = 1.0 if linked else self.no_link_factor
        score = round(self.channel_weight * specificity * link, 3)
        reason = (
            f"채널 가중치 {self.channel_weight:g} × 구체성 {specificity:.2f}({'·'.join(found) or '수치 없음'})"
            f" × 링크 {link:g}({'출처 링크 있음' if linked else '출처 링크 없음'})"
        )
        return Reliability(score, reason, passed=score >= self.least)
