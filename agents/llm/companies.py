"""Checks that an answer is about the companies it was asked about. Each returns a fault, or nothing."""

import re
from collections.abc import Mapping

from pydantic import Field

from agents.llm.answers import Answer
from market.models import Instrument

NAME_AND_CODE = re.compile(r"(\w[\w&.-]*) ?\(A?(\d[0-9A-Z]{5})\)")
RELATION = re.compile(
    "고객|거래처|납품|공급|협력|파트너|발주|수주|수혜|낙수|전방|밸류체인|경쟁|동종|업종|대장주|동반|[모자]회사|계열|지분|최대 ?주주"
    "|보다|대비|비해|달리"
)
SHORTEST_TELLING_NAME = 3  # 대상, 레이 and the like are also ordinary words


class Company(Answer):
    ticker: str = Field(description="The code, exactly as given.")
    name: str = Field(description="The company's name, exactly as given.")

    def misnamed(self, names: Mapping[str, str]) -> str | None:
        if self.ticker not in names:
            return f"{self.ticker} is not one of the tickers you were asked about."
        if _plain(self.name) != _plain(names[self.ticker]):
            return f"{self.ticker} is {names[self.ticker]}, not {self.name}."
        return None


def mispaired(text: str) -> str | None:
    """Finds 삼성전자(000660) in prose. Only a listed name counts as one: 이 종목(000660) is fine."""
    for word, code in NAME_AND_CODE.findall(text):
        codes = set(Instrument.objects.filter(name__iexact=word).values_list("code", flat=True))
        own = Instrument.objects.filter(code=code, name__iendswith=word)
        if codes and code not in codes and not own.exists():
            return f"{word} does not have the code {code}."
    return None


def about_another(text: str, name: str, others: Mapping[str, str]) -> str | None:
    """A mix-up makes another company its subject. A customer or a rival may be named alone."""
    if _plain(name) in _plain(text) or RELATION.search(text):
        return None
    for other in others.values():
        as_subject = re.search(rf"\A\W*{re.escape(other)}|{re.escape(other)}[은는]", text)
        if len(other) >= SHORTEST_TELLING_NAME and as_subject and other not in name:
            return f"The text speaks of {other} and never of {name}. Say what it means for {name}, by name."
    return None


def _plain(name: str) -> str:
    return "".join(name.split()).casefold()
