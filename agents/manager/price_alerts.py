"""A price that the owner asked to hear of. It trades nothing, so it needs no card."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from agents.manager.models import PriceAlert
from agents.manager.standing_orders import current_price, known_price
from approvals import intake
from installation import changes, clock
from installation.problems import Problem
from installation.queries import prepared
from market import listing
from market.calendar import load_calendar
from market.conditions import Conditions
from market.feed import current_feed
from market.money import KRW, Money
from market.venues import venue_of

MOST_ALERTS = 50


def add(ticker: str, price: Money, rising: bool | None = None) -> str:
    """What to tell the owner. With no direction given, it is the one from the price as last known."""
    currency = venue_of(ticker).currency
    if price.currency is not currency or price.units <= 0:
        raise Problem(f"가격을 {'원으로' if currency is KRW else '달러로'} 적어 주세요.")
    if PriceAlert.objects.count() >= MOST_ALERTS:
        raise Problem(f"가격 알림은 {MOST_ALERTS}개까지입니다. 결재함의 예약에서 지울 수 있습니다.")
    rising = price > current_price(ticker) if rising is None else rising
    if (now := known_price(ticker)) and (now >= price if rising else now <= price):
        raise Problem(
            f"현재가 {now}, 이미 {price} {'이상' if rising else '이하'}입니다. 가격을 확인해 주세요."
        )
    alert, _ = PriceAlert.objects.get_or_create(ticker=ticker, units=price.units, rising=rising)
    changes.announce("cards")
    return f"가격 알림을 걸었습니다: {words(alert, listing.names([ticker]))}. 닿으면 한 번 알립니다."


def level(alert: PriceAlert) -> Money:
    return Money(alert.units, venue_of(alert.ticker).currency)


def words(alert: PriceAlert, names: Mapping[str, str]) -> str:
    return f"{names[alert.ticker]} {level(alert)} {'이상' if alert.rising else '이하'}"


@prepared
def _alerts() -> QuerySet[PriceAlert]:
    return PriceAlert.objects.all()


def attend() -> None:
    if not (alerts := _alerts()):
        return
    market = Conditions(clock.now(), load_calendar())
    trading = {each.ticker for each in alerts if market.now <= market.session_of(each.ticker).closes}
    quotes = current_feed().quotes(trading) if trading else {}
    for alert in alerts:
        quote, price = quotes.get(alert.ticker), level(alert)
        if not (
            quote
            and not quote.is_outside_limits
            and quote.own.currency is price.currency
            and quote.at >= market.session_of(alert.ticker).opens
        ):
            continue
        if quote.own >= price if alert.rising else quote.own <= price:
            said = f"가격 알림: {words(alert, listing.names([alert.ticker]))}. 지금 {quote.own}입니다."
            with transaction.atomic():
                if PriceAlert.objects.filter(pk=alert.pk).delete()[0]:
                    intake.alert(said, link=f"/stocks/{alert.ticker}/")
                    changes.announce("cards")
