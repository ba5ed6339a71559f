"""One invented market, told alike by Naver, the broker and a Telegram channel."""

import math
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

from installation import clock
from market import ticks
from market.calendar import Calendar, Session
from market.money import Money
from tests.fakes.channel_preview import FakePreview
from tests.fakes.kis import FakeKis
from tests.fakes.naver import FakeNaver, trading_days

STOCKS = {
    "005930": ("삼성전자", 71_000),
    "000660": ("SK하이닉스", 200_000),
    "0126Z0": ("삼성에피스홀딩스", 49_950),
    "042700": ("한미반도체", 4_995),
    "035420": ("NAVER", 23_200),
}
CHANNEL = "soak_news"
STORIES = (
    "{name}, {month}월 {amount}억원 규모 공급계약 수주. 매출 {percent}% 증가 기대",
    "{name} {month}월 영업이익 {amount}억원, 전년 대비 {percent}% 증가하며 흑자전환",
    "{name} {month}월 {amount}억원 유상증자 결정, 영업이익 {percent}% 감소 우려",
)
BAR = timedelta(minutes=5)
MINUTE_DAYS = 7  # as far back as Naver's minutes go


class Broker(FakeKis):
    """Its daily bars are Naver's: a different history would look like a split."""

    naver: FakeNaver

    def _days(self, fields: dict[str, str]) -> dict[str, object]:
        names = ("stck_oprc", "stck_hgpr", "stck_lwpr", "stck_clpr", "acml_vol")
        rows = [
            {"stck_bsop_date": f"{day:%Y%m%d}", **dict(zip(names, map(str, values), strict=True))}
            for day, *values in self.naver.stocks[fields["FID_INPUT_ISCD"]].days
            if fields["FID_INPUT_DATE_1"] <= f"{day:%Y%m%d}" <= fields["FID_INPUT_DATE_2"]
        ]
        return {"output2": rows[::-1][:100] or [{}]}


class Market:
    def __init__(self, naver: FakeNaver, kis: Broker, preview: FakePreview, chance: random.Random) -> None:
        self.naver, self.kis, self.preview, self.chance = naver, kis, preview, chance
        kis.naver, kis.per_second = naver, 400
        kis.us.rate = Decimal(str(naver.levels["USDKRW"]))
        self.calendar = Calendar()
        past = trading_days(clock.today() - timedelta(days=1), 130)
        for ticker, (name, price) in STOCKS.items():
            days = [(day, *[price] * 4, 77_000) for day in past[:-MINUTE_DAYS]]
            naver.add(ticker, name, price, days=days, minutes=[])
            kis.add(ticker, name, price)
        self.periods = {ticker: chance.uniform(60, 130) for ticker in STOCKS}  # in bars
        self.bars = 0
        self.until = clock.at(past[-MINUTE_DAYS])
        self.catch_up()

    def catch_up(self) -> None:
        """Trade every bar that has ended, whether or not the product was awake."""
        now = clock.now()
        for session in self.calendar.sessions(self.until.date(), now.date()):
            if self.until < session.opens <= now:
                self._open(session.day)
            for start, end in _bars(session):
                if self.until < end <= now:
                    self._trade(start)
        self.until = now

    def price_of(self, ticker: str) -> Money:
        abroad = self.kis.us.stocks.get(ticker)
        return Money.dollars(abroad.price) if abroad else Money(self.naver.stocks[ticker].price)

    def _open(self, day: date) -> None:
        for ticker, stock in self.naver.stocks.items():
            stock.base = self.kis.stocks[ticker].base = stock.price
            stock.days.append((day, *[stock.price] * 4, 0))
            stock.minutes = [row for row in stock.minutes if row[0].date() >= stock.days[-MINUTE_DAYS][0]]

    def _trade(self, start: datetime) -> None:
        """A wave, so that the averages cross, with noise and now and then a fall that reaches a stop."""
        self.bars += 1
        for ticker, stock in self.naver.stocks.items():
            wave = 0.0012 * math.sin(self.bars * math.tau / self.periods[ticker])
            homeward = 0.002 * math.log(STOCKS[ticker][1] / stock.price)
            fall = -0.08 if self.chance.random() < 0.0008 else 0
            before, move = stock.price, wave + homeward + fall + self.chance.gauss(0, 0.0015)
            lower, upper = self.kis.stocks[ticker].limits
            stock.price = min(upper, max(lower, ticks.round_down(round(before * (1.0007 + move)))))
            low, high = sorted((before, stock.price))
            stock.minutes.append((start, before, high, low, stock.price, 1_000))
            day, opened, highest, lowest, _, volume = stock.days[-1]
            stock.days[-1] = (day, opened, max(highest, high), min(lowest, low), stock.price, volume + 1_000)
            with self.kis.lock:
                self.kis.trade(ticker, stock.price, depth=self.chance.choice([None, None, None, 3, 0]))
        if self.bars % 20 == 0:
            self._publish(start)

    def _publish(self, at: datetime) -> None:
        stock = self.naver.stocks[self.chance.choice(sorted(STOCKS))]
        amount, percent = self.chance.randint(100, 9_000), self.chance.randint(5, 90)
        text = self.chance.choice(STORIES).format(
            name=stock.name, month=at.month, amount=amount, percent=percent
        )
        self.preview.publish(CHANNEL, text, at)
        stock.news.append((at, text))


def _bars(session: Session) -> list[tuple[datetime, datetime]]:
    """The start and end of each. The last is the closing auction's single trade."""
    starts = [session.opens + BAR * n for n in range((session.auction_starts - session.opens) // BAR)]
    return [*((start, start + BAR) for start in starts), (session.closes, session.closes)]
