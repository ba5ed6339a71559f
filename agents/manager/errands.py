"""What the owner can have done by chat. To add to it, write a function and give it a row in `ERRANDS`."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction

from agents.dossier import portfolio as portfolio_dossier
from agents.manager import daily_briefing, price_alerts, rebalancing, reporting, requests, standing_orders
from agents.manager.models import Memo
from agents.manager.theses import drafting
from agents.manager.tools import period_lines
from agents.scout.companies.listed import everything_listed
from approvals import intake
from approvals.intake import RULES_LABEL
from installation import clock
from installation.problems import Problem
from installation.wording import signed_won
from ledger import plans, records
from ledger.performance.period import load_period
from ledger.performance.profits import profits_of
from ledger.terms import Plan
from market import listing
from market.calendar import DAY
from market.view import MarketView

MOST_WATCHED, SHOWN_AT_EACH_END = 5, 3
PLEASE = r"(?:\s*(?:줘|줘요|주세요|줄래|줄래요|봐|봐\s*줘|라))?"
DO = rf"(?:\s*(?:좀|한\s*번))?(?:\s*(?:해|돌려|시작해){PLEASE}|\s*(?:하자|시작|부탁해요?))?"
WATCHLIST = r"관심\s*(?:종목|목록)?"
SPAN = r"오늘|이번\s*주|지난\s*주|이번\s*달|지난\s*달|올해|작년|전체"


class Done(NamedTuple):
    text: str
    link: str = ""
    # Raises a card once the errand's transaction is over, since that needs fresh quotes.
    then: Callable[[], object] | None = None


@dataclass(frozen=True)
class Errand:
    """`run` gets the owner's own words, never a model's: the `subject` group of `pattern`, else the message.

    It runs in a transaction, so anything slow belongs in a job. It raises `Problem` to say why not.
    """

    name: str
    example: str  # shown to the owner; `pattern` must match it
    description: str  # for the model
    pattern: str  # a whole message that code understands by itself
    cue: str  # a model may choose the errand only if the message holds this, so no article can order one
    run: Callable[[str], Done]
    fits: Callable[[str], bool] = bool  # a subject that does not fit leaves the message to the model


def _review(_: str) -> Done:
    if not records.load_book().positions:
        raise Problem("보유 종목이 없어 리뷰할 것이 없습니다.")
    requests.make("review")
    return Done("보유 종목 리뷰를 시작합니다. 끝나면 여기로 알려 드립니다.")


def _brief(_: str) -> Done:
    return Done(daily_briefing.on_request(), "/")


def _discover(_: str) -> Done:
    requests.make("discovery")
    return Done("종목 발굴을 시작합니다. 끝나면 여기로 알려 드립니다.")


def _keep_memo(words: str) -> Done:
    named = everything_listed().tickers(words)
    ticker = named[0] if len(named) == 1 and named[0] in records.load_plans() else ""
    Memo.objects.create(ticker=ticker, text=words)
    about = f"{listing.names([ticker])[ticker]} " if ticker else ""
    return Done(f"{about}메모를 저장했습니다. 다음 리뷰와 대화부터 읽습니다.", "/research/")


def _watch(words: str) -> Done:
    lines = [
        f"{name}: {'관심 종목에 넣었습니다' if plans.watch(Plan(ticker)) else '이미 보고 있는 종목입니다'}."
        for ticker, name in _companies(words).items()
    ]
    return Done("\n".join(lines), "/stocks/")


def _unwatch(words: str) -> Done:
    planned, lines = records.load_plans(), []
    for ticker, name in _companies(words).items():
        plans.drop(ticker)
        lines.append(f"{name}: {'관심 종목에서 뺐습니다' if ticker in planned else '관심 종목에 없습니다'}.")
    return Done("\n".join(lines), "/stocks/")


def _companies(words: str) -> dict[str, str]:
    try:
        return listing.names([listing.find(words).code])
    except Problem:
        if not (named := everything_listed().tickers(words)):
            raise
    if len(named) > MOST_WATCHED:
        raise Problem(f"종목은 한 번에 {MOST_WATCHED}개까지 말씀해 주세요.")
    return listing.names(named)


def _is_company(subject: str) -> bool:
    """A name and nothing else: 포트폴리오 and 하이닉스 수급 are questions."""
    try:
        return bool(listing.find(subject))
    except Problem:
        return len(subject.split()) == len(everything_listed().tickers(subject)) == 1


def _report(words: str) -> Done:
    names = _companies(words)
    for ticker in names:
        reporting.request(ticker)
    return Done(f"{', '.join(names.values())} 리서치 보고서를 쓰기 시작합니다. 끝나면 여기로 보내 드립니다.")


def _show_thesis(words: str) -> Done:
    ticker = next(iter(_companies(words)))
    return Done(drafting.in_words(ticker, MarketView(clock.now())), f"/stocks/{ticker}/#checks")


def _accept_thesis(words: str) -> Done:
    ticker = next(iter(_companies(words)))
    drafting.accept(ticker)
    shown = _show_thesis(words)
    return shown._replace(text=f"초안을 채택했습니다.\n{shown.text}")


def _stand(words: str) -> Done:
    raise_card = partial(intake.submit, standing_orders.draft_of(words))
    return Done("지금 가격을 확인합니다. 안건을 승인하기 전에는 아무것도 걸리지 않습니다.", then=raise_card)


def _trade(words: str) -> Done:
    raise_card = partial(intake.submit, standing_orders.trade_of(words))
    return Done("지금 가격을 확인합니다. 안건을 승인하기 전에는 주문하지 않습니다.", then=raise_card)


def _protect(_: str) -> Done:
    return Done("보유 종목의 손절을 안건 하나로 올립니다.", then=partial(intake.submit, intake.protection()))


def _rebalance(_: str) -> Done:
    return Done("목표 비중에 맞출 거래를 지금 가격으로 계산합니다.", then=_raise_rebalancing)


def _raise_rebalancing() -> None:
    waiting = {card.number for card in intake.cards(statuses=[intake.Status.OPEN])}
    if (number := rebalancing.rebalance().number) in waiting:
        intake.note(f"같은 내용의 {number}번 안건이 이미 승인을 기다립니다.", link=f"/cards/{number}/")


def _alert(words: str) -> Done:
    said = standing_orders.parts_of(words, standing_orders.ALERT)
    ticker = standing_orders.company(said["company"])
    rising = True if said.keys() & {"up", "over"} else False if said.keys() & {"down", "under"} else None
    return Done(price_alerts.add(ticker, standing_orders.level_of(said, ticker), rising), "/cards/standing/")


def _performance(words: str) -> Done:
    span = "".join(found[0].split()) if (found := re.search(SPAN, words)) else "전체"
    if not (period := load_period(*_days(span, clock.today()))):
        raise Problem("그 기간에는 계좌의 거래일이 없습니다.")
    lines = [line for line in profits_of(period).lines if line.profit]
    ends = {
        "번 종목": [each for each in lines if each.profit > 0],
        "잃은 종목": [each for each in lines[::-1] if each.profit < 0],
    }
    named = [
        f"{title}: "
        + ", ".join(f"{each.name} {signed_won(each.profit)}" for each in found[:SHOWN_AT_EACH_END])
        for title, found in ends.items()
        if found
    ]
    link = f"/performance/?first={period.first}&last={period.last}"
    return Done("\n".join([*period_lines(period), *named]), link)


def _exposure(_: str) -> Done:
    view = MarketView(clock.now())
    if not (portfolio := records.load_portfolio(view)).book.positions:
        raise Problem("보유 종목이 없습니다.")
    told = portfolio_dossier.load(portfolio, view).text
    return Done(told or "테마나 업종을 아는 종목이 없고, 함께 움직이는 종목도 찾지 못했습니다.", "/")


def _days(span: str, today: date) -> tuple[date, date]:
    week, month, year = today - timedelta(days=today.weekday()), today.replace(day=1), date(today.year, 1, 1)
    return {
        "오늘": (today, today),
        "이번주": (week, today),
        "지난주": (week - 7 * DAY, week - DAY),
        "이번달": (month, today),
        "지난달": ((month - DAY).replace(day=1), month - DAY),
        "올해": (year, today),
        "작년": (year.replace(year=year.year - 1), year - DAY),
        "전체": (date.min, today),
    }[span]


# The first whose pattern matches is the one meant.
ERRANDS = [
    Errand(
        "memo",
        "메모: 내년 봄에 전세금이 필요하다",
        "keep the message as a memo for later reviews",
        r"메모\s*:\s*(?P<subject>.+)",
        r"메모|기억|적어",
        _keep_memo,
    ),
    *(
        Errand(name, example, "", pattern, "", run, standing_orders.is_plain)
        for name, example, pattern, run in (
            ("standing", "현대로템 25만원까지 내려오면 3주 사줘", standing_orders.AT_A_PRICE, _stand),
            ("trailing", "현대로템 고점에서 8% 떨어지면 전부 팔아줘", standing_orders.TRAILING, _stand),
            ("limit", "현대로템 25만원에 3주 사줘", standing_orders.AT_A_LIMIT, _stand),
            ("alert", "현대로템 30만원 넘으면 알려줘", standing_orders.ALERT, _alert),
        )
    ),
    Errand(
        "trade", "엔비디아 3주 사줘", "", standing_orders.AT_ONCE, "", _trade, standing_orders.names_a_company
    ),
    Errand(
        "protect",
        "손절 전부 걸어줘",
        "raise one card that gives every holding with a stop price a standing stop",
        standing_orders.PROTECT,
        r"손절",
        _protect,
    ),
    Errand(
        "rebalance",
        "리밸런싱해줘",
        "raise one card that brings the holdings towards their present target weights, with cash first",
        rf"(?:지금\s*)?(?:포트폴리오\s*)?(?:(?:리[밸벨]런싱|리[밸벨]런스){DO}"
        rf"|(?:목표\s*)?비중(?:[을에]|대로)?\s*(?:좀\s*)?맞춰{PLEASE})",
        r"리[밸벨]런|비중.*맞",
        _rebalance,
    ),
    Errand("briefing", "브리핑해줘", "", rf"(?:(?:오늘|지금)\s*)?브리핑(?:{DO}|\s*보여{PLEASE})", "", _brief),
    Errand(
        "review",
        "리뷰해줘",
        "start a review of every holding",
        rf"(?:지금\s*)?(?:(?:보유\s*종목|포트폴리오)\s*)?리뷰{DO}",
        r"리뷰|점검|검토",
        _review,
    ),
    Errand(
        "discover",
        "발굴해줘",
        "start a search for new stocks",
        rf"(?:지금\s*)?(?:(?:새\s*)?종목\s*)?발굴{DO}",
        r"발굴|찾아|추천",
        _discover,
    ),
    Errand(
        "unwatch",
        "엔비디아 관심 종목에서 빼줘",
        "take every company that the message names off the watchlist",
        rf"(?P<subject>[^\n]{{1,60}}?)[을를은는]?\s*{WATCHLIST}\s*(?:에서)?\s*(?:(?:빼|지워){PLEASE}|(?:삭제|해제){DO})",
        r"관심|그만",
        _unwatch,
    ),
    Errand(
        "watch",
        "엔비디아 지켜봐줘",
        "put every company that the message names on the watchlist",
        rf"(?P<subject>[^\n]{{1,60}}?)[을를도]?\s*(?:좀\s*)?"
        rf"(?:지켜\s*봐{PLEASE}|{WATCHLIST}\s*(?:에|으로)?\s*(?:넣어{PLEASE}|(?:추가|등록){DO}))",
        r"관심|지켜|워치",
        _watch,
    ),
    Errand(
        "report",
        "엔비디아 분석해줘",
        "write a full research report on each company that the message names",
        rf"(?P<subject>[^\n]{{1,60}}?)[을를]?\s*(?:좀\s*)?"
        rf"(?:(?:분석|리서치){DO}|(?:(?:분석|리서치)\s*)?(?:보고서|리포트)(?:\s*(?:써|만들어){PLEASE})?)",
        r"분석|리서치|보고서|리포트",
        _report,
        _is_company,
    ),
    Errand(
        "accept_thesis",
        "엔비디아 논리 채택",
        "",  # only the owner's exact words accept one
        rf"(?P<subject>[^\n]{{1,60}}?)\s*(?:투자\s*)?(?:논리|초안|논리\s*초안)\s*채택{DO}(?!\s*\?)",
        "",
        _accept_thesis,
        _is_company,
    ),
    Errand(
        "thesis",
        "엔비디아 논리",
        "show the thesis of the company that the message names, or its draft, and how its checks stand",
        rf"(?P<subject>[^\n]{{1,60}}?)\s*(?:투자\s*)?논리(?:\s*초안)?(?:\s*(?:알려|보여){PLEASE})?",
        r"논리|초안|조건",
        _show_thesis,
        _is_company,
    ),
    Errand(
        "performance",
        "이번 달 성과",
        "",  # a model has the tool
        rf"(?:(?:{SPAN})\s*)?(?:성과|수익률)[은는]?(?:\s*(?:어때요?|(?:알려|보여){PLEASE}))?",
        "",
        _performance,
    ),
    Errand(
        "exposure",
        "어디에 몰려 있어?",
        "",  # a model has it in its prompt
        rf"어디에?\s*(?:몰려|쏠려)\s*있(?:어요?|나요?|지)|(?:쏠림|(?:테마|업종|섹터|국가|통화)별?\s*비중)[은는]?"
        rf"(?:\s*(?:어때요?|(?:알려|보여){PLEASE}))?",
        "",
        _exposure,
    ),
]


def offered() -> list[Errand]:
    """Those that a model may choose."""
    return [each for each in ERRANDS if each.cue]


def examples() -> str:
    return "이런 말은 바로 처리합니다.\n" + "\n".join(f"· {each.example}" for each in ERRANDS)


def order_examples() -> str:
    return "\n".join(f"· {each.example}" for each in ERRANDS if each.run in (_trade, _stand, _protect))


def understood(words: str) -> tuple[Errand, str] | None:
    """The errand that a whole message asks for, and what to run it on."""
    line = unicodedata.normalize("NFC", words).replace("：", ":").strip()
    for errand in ERRANDS:
        if match := re.fullmatch(rf"(?:{errand.pattern})[\s.!?~]*", line, re.DOTALL):
            subject = match.groupdict().get("subject") or line
            if errand.fits(subject):
                return errand, subject
    return None


def run_chosen(name: str, words: str, speaker: str, key: str) -> None:
    """An errand that a model named in its answer to `words`."""
    for errand in offered():
        if errand.name != name:
            continue
        if re.search(errand.cue, words):
            run(errand, words, speaker, f"{key}:{name}")
        else:
            intake.note(
                f"이 일은 직접 말씀하셔야 합니다. '{errand.example}'처럼 보내 주세요.", key=f"{key}:{name}"
            )


def run(errand: Errand, subject: str, speaker: str, key: str) -> None:
    """Done once for each `key`, however often its job runs."""
    if then := _run_once(errand, subject, speaker, key):
        try:
            then()
        except Problem as problem:
            intake.note(f"안건을 올리지 못했습니다. {problem}")


@transaction.atomic
def _run_once(errand: Errand, subject: str, speaker: str, key: str) -> Callable[[], object] | None:
    try:
        with transaction.atomic():
            done = errand.run(subject)
    except Problem as problem:
        done = Done(str(problem))
    if not intake.say(speaker, done.text, model=RULES_LABEL, key=key, link=done.link):
        transaction.set_rollback(True)
        return None
    return done.then
