"""Every way a listing's companies are written, and how far each spelling can be trusted on its own."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from agents.scout.companies import vocabulary
from market.names import SPELLED_OUT, everyday
from market.venues import venue_of

_SCRIPT_CHANGE = re.compile(r"(?<=[a-z])(?=[가-힣]{2})|(?<=[가-힣]{2})(?=[a-z])")
_PREFERRED = re.compile(r"(.+?) ?1?우b?")


class Doubt(Enum):
    NONE = auto()
    SHORT = auto()  # 테스, SK: could be a fragment, a person or the whole group.
    EVERYDAY = auto()  # 대상, TP: usually not the company.
    PUBLISHER = auto()  # 키움증권, 아시아경제: usually the source of the story.


@dataclass(frozen=True)
class Spelling:
    ticker: str
    length: int
    doubt: Doubt


def spellings(names: Mapping[str, str]) -> dict[str, Spelling]:
    """Lower-case spellings for {ticker: name}. An official name outranks a nickname, that a variant, and that a symbol."""
    official = {_fold(name): ticker for ticker, name in names.items() if name.strip()}
    nicknames = {
        _fold(nickname): ticker
        for ticker, listed in everyday().items()
        if ticker in names
        for nickname in listed
    }
    written = nicknames | official
    variants = {variant: ticker for name, ticker in written.items() for variant in _variants(name)} | written
    spaced = {form: ticker for name, ticker in variants.items() for form in _spacings(name)}
    symbols = {form: ticker for ticker in names for form in _symbols(ticker)}
    return {
        text: Spelling(ticker, len(text), _doubt(text, _fold(names[ticker])))
        for text, ticker in (symbols | spaced | variants).items()
    }


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def _variants(name: str) -> Iterator[str]:
    yield re.sub(r"[ .]|\(전환\)", "", name)
    yield name.rstrip(".").replace("-", " ")
    if name.startswith("hd현대") and len(name) > 6:
        yield name[2:]
    for letters, hangul in SPELLED_OUT.items():
        if re.match(f"{letters.lower()}[가-힣]", name):
            yield hangul + name[len(letters) :]
    for ending, short in vocabulary.SHORTENED.items():
        if name.endswith(ending) and not name.startswith("한국"):
            yield name.removesuffix(ending) + short
    if len(name) > 2 and (preferred := _PREFERRED.fullmatch(name)):
        yield from (preferred[1] + ending for ending in ("우선주", " 우선주", "(우)"))


def _symbols(ticker: str) -> Iterator[str]:
    """Most short symbols are also words or jargon (NOW, SMR, CRM), so they count only when marked as one."""
    symbol, marks = ticker.lower(), venue_of(ticker).symbol_marks
    yield from (mark.format(symbol) for mark in marks)
    if marks and ticker in everyday() and len(symbol) >= 4 and symbol not in vocabulary.SYMBOL_WORDS:
        yield symbol


def _spacings(name: str) -> Iterator[str]:
    """Not just anywhere: '한국 전력' and '한미 반도체' are ordinary phrases."""
    cuts = {change.start() for change in _SCRIPT_CHANGE.finditer(name)}
    for group in vocabulary.GROUPS:
        if group in name[: len(group) + 2] and len(name) - (end := name.index(group) + len(group)) >= 2:
            cuts.add(end)
    if len(name) >= 6 and not name.isascii() and not name.startswith(("한국", "대한", "글로벌")):
        cuts.update(range(2, len(name) - 1))
    for cut in cuts:
        yield f"{name[:cut]} {name[cut:]}"


def _doubt(text: str, official: str) -> Doubt:
    if official.endswith("증권") or official in vocabulary.PUBLISHERS:
        return Doubt.PUBLISHER
    if text.replace(" ", "") in vocabulary.EVERYDAY:
        return Doubt.EVERYDAY
    if text in vocabulary.UNMISTAKABLE or text[-1] in vocabulary.COINED_ENDINGS:
        return Doubt.NONE
    return Doubt.SHORT if len(text) <= (3 if text.isascii() else 2) else Doubt.NONE
