"""Find the listed companies that a text names, by name, nickname or code."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import ahocorasick

from agents.scout.companies import context
from agents.scout.companies.spellings import Doubt, spellings
from market.venues import venue_of

_REACH = 80  # Characters of context on either side; a bound also keeps one endless line cheap.
_ADDRESS = re.compile(r"https?://\S+|www\.\S+|@[a-z0-9_.]+")
_DOMAIN_ENDING = re.compile(r"\.(?:com|net|org|kr|me|io|ly)(?![a-z])")
_BARE_ADDRESS = re.compile(rf"(?<![a-z0-9.-])[a-z0-9.-]+{_DOMAIN_ENDING.pattern}(?:/\S*)?")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\ufe0f]|\\*\\*")
_SPACES = re.compile("  +")
# It looks behind only after the first digit, which lets the search skip from digit to digit.
_CODE = re.compile(
    r"[0-9](?<![0-9b-z].)(?<![0-9a-z]a.)(?<![0-9][.,-].)[0-9]{3}[0-9a-z]{2}(?![0-9a-z]|[.,-][0-9])"
)
_UNIT = re.compile(
    r"\s?(?:[%원주명개건대톤엔株]|달러|위안|[만억조천])(?:[^가-힣]|$|[을를이가은는에의로으])|번|호"
)
_QUANTITY = re.compile(r"(?:[₩$=]|번호|금액|대금|가격|[주표재종]가|수량|거래량|no\.)\s?[:은는]?\s?$")
_FOREIGN_CODE = re.compile(r"[.\s]?(?:sz|sh|ss|ch|hk|bj)(?![a-z])")
_DATE = re.compile(r"[12]\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


@dataclass(frozen=True)
class Mention:
    """Positions are in the folded text."""

    ticker: str
    start: int
    end: int


def fold(text: str) -> str:
    """Lower case, composed Hangul, half-width characters, single spaces, and no web addresses."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text.replace("ㆍ", "·"))).lower()
    plain = _ADDRESS.sub(" ", plain).replace("\t", " ").replace("삼전닉스", "삼전·닉스")
    if _DOMAIN_ENDING.search(plain):
        plain = _BARE_ADDRESS.sub(" ", plain)
    return _SPACES.sub(" ", plain)


class Matcher:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` maps each listed ticker to its official name."""
        self.names = names
        self._automaton = ahocorasick.Automaton()
        for text, spelling in spellings(names).items():
            self._automaton.add_word(text, spelling)
        self._automaton.make_automaton()

    def tickers(self, text: str) -> list[str]:
        """The companies named, in order of appearance."""
        return list(dict.fromkeys(mention.ticker for mention in self.mentions(fold(text))))

    def mentions(self, folded: str) -> list[Mention]:
        names = self._whole_names(folded)
        sure = set(self._codes(folded, {mention.ticker for mention, _ in names}))
        coded = {mention.ticker for mention in sure}
        plain = [mention for mention, doubt in names if doubt is Doubt.NONE]
        for mention, doubt in names:
            before, after = _around(folded, mention.start, mention.end)
            others_follow = doubt is Doubt.PUBLISHER and any(
                0 <= other.start - mention.end < len(after) for other in plain
            )
            if mention.ticker in coded or context.names_the_company(
                folded[mention.start : mention.end], doubt, before, after, others_follow=others_follow
            ):
                sure.add(mention)
        _add_list_items(folded, names, sure)
        return sorted(sure, key=lambda mention: mention.start)

    def _whole_names(self, folded: str) -> list[tuple[Mention, Doubt]]:
        """Where names overlap, the one that starts first and runs longest wins."""
        if not self.names:
            return []
        hits = [(last + 1 - found.length, last + 1, found) for last, found in self._automaton.iter(folded)]
        names: list[tuple[Mention, Doubt]] = []
        for start, end, found in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
            if names and start < names[-1][0].end:
                continue
            if context.is_whole_word(folded[start:end], *_around(folded, start, end)):
                names.append((Mention(found.ticker, start, end), found.doubt))
        return names

    def _codes(self, folded: str, named: set[str]) -> Iterator[Mention]:
        """Six digits may also be a price, a date or a Shenzhen code."""
        for found in _CODE.finditer(folded):
            code = found[0].upper()
            before, after = _around(folded, *found.span())
            if code not in self.names or _UNIT.match(after) or _FOREIGN_CODE.match(after):
                continue
            marked = before.endswith(("a", "코드 ")) or code in named or re.match(r"\.?\s?k[sq]", after)
            doubtful = _QUANTITY.search(before) or _DATE.fullmatch(code) or re.fullmatch(r"[1-9]\d+000", code)
            if marked or not doubtful:
                yield Mention(code, *found.span())


def _around(folded: str, start: int, end: int) -> tuple[str, str]:
    before = folded[max(0, start - _REACH) : start].rpartition("\n")[2]
    return before, folded[end : end + _REACH].partition("\n")[0]


def _add_list_items(folded: str, names: list[tuple[Mention, Doubt]], sure: set[Mention]) -> None:
    """A doubtful name listed next to a certain one is a company too."""
    for ordered in (names, names[::-1]):
        for (known, known_doubt), (mention, doubt) in pairwise(ordered):
            if known not in sure or (doubt is Doubt.PUBLISHER and known_doubt is not Doubt.PUBLISHER):
                continue
            if doubt is Doubt.EVERYDAY and venue_of(known.ticker) is not venue_of(mention.ticker):
                continue  # STX beside WDC is Seagate's symbol, not the Korean company
            between = folded[min(known.end, mention.end) : max(known.start, mention.start)]
            around = _around(folded, mention.start, mention.end)
            if context.joins_a_list(between) and context.ends_a_list_item(doubt, *around):
                sure.add(mention)
