"""Cards, entries and the account in a line or a few, for every place that shows them."""

from collections.abc import Mapping

from approvals.chat import standing
from approvals.core.cards import UNDECIDED, Card
from approvals.core.desk import Desk
from approvals.core.orders import Order
from approvals.reasons import Why
from installation.wording import percent, shares, signed_percent, signed_won, span, won
from ledger.book import Entry, EntryKind, Position
from ledger.sizing import Leg
from market.money import Money, beside, unsigned
from market.view import MarketView

Names = Mapping[str, str]

HELP = (
    "결정은 코드가 읽습니다.\n"
    "· 3번 승인 / 3번, 4번 승인 / 전부 승인\n· 3번 반려 (이유)\n· 3번 수정: (바라는 점)\n· 3번 철회 / 3번 되살리기\n"
    "· 3번 체결 / 3번 체결 5주 190,000원 / 3번 미체결\n· 현대로템 5주 19만원에 샀어 / 500만원 입금했어\n"
    "· 현황 / 안건 / 예약 / 거래 중지"
)


def headline(card: Card, names: Names) -> str:
    """What the card does: 삼성전자 10주 매수 외 1건."""
    preview = card.preview
    if card.draft.title:
        return card.draft.title
    if card.draft.principles:
        return "투자 원칙 변경"
    parts = (
        [leg_line(card, leg, names) for leg in preview.legs] + standing.headings(card, names)
        or [entry_line(entry, names) + where(card, entry.account) for entry in preview.entries]
        or [
            f"{names.get(each.ticker, each.ticker)} 목표 비중 {percent(each.before)} → {percent(each.after)}"
            for each in preview.anchors
        ]
    )
    return ", ".join(parts) if len(parts) <= 2 else f"{parts[0]} 외 {len(parts) - 1}건"


def leg_line(card: Card, leg: Leg, names: Names) -> str:
    return f"{names.get(leg.ticker, leg.ticker)} {shares_of(card, leg)} {leg.side.label}{where(card, leg.account)}"


def where(card: Card, account: int) -> str:
    """The account's name to put after a line, if the owner has several."""
    return f" ({name})" if (name := card.preview.accounts.get(account)) else ""


def shares_of(card: Card, leg: Leg) -> str:
    """10주, or 400주 중 199주 once a leg has ended with fewer filled."""
    filled = card.filled_short.get(card.key_of(leg))
    return f"{leg.quantity:,}주" + ("" if filled is None else f" 중 {filled:,}주")


def note(card: Card, names: Names) -> str:
    """Why the card stands as it does, and whether a stop's price has recovered."""
    if not (card.recovered and card.status in UNDECIDED):
        return card.note
    recovered = ", ".join(names.get(ticker, ticker) for ticker in card.recovered)
    said: str = Why.STOP_RECOVERED(names=recovered)
    if len(card.recovered) < len({leg.ticker for leg in card.legs}):
        said += f" 나머지만 팔려면 '{card.number}번 수정: {recovered} 빼고'라고 보내세요."
    return f"{said}\n{card.note}".strip()


def entry_line(entry: Entry, names: Names) -> str:
    label = f"{entry.kind.label} 취소" if entry.reverses else entry.kind.label
    if entry.kind is EntryKind.HOLDING and not entry.reverses:
        label = "입고" if entry.quantity > 0 else "출고"
    moved = shares(entry.quantity, signed=True) if entry.quantity else ""
    cash = _cash_moved(entry) if entry.cash or entry.usd_cash else ""
    return " ".join(filter(None, [names.get(entry.ticker, entry.ticker), label, moved, cash]))


def _cash_moved(entry: Entry) -> str:
    if entry.kind is EntryKind.EXCHANGE:
        paid, received = sorted((Money(entry.won_cash), entry.usd_cash), key=lambda each: each.units)
        return f"{-paid} → {received}"
    return (
        f"{entry.usd_cash.signed()} ({signed_won(entry.cash)})" if entry.usd_cash else signed_won(entry.cash)
    )


def cash_and_costs(entry: Entry) -> str:
    """현금 -701,050원 (수수료 105원), or 현금 -$1,102.75 (-1,543,850원, 수수료 $2.75)."""
    fee, tax = (entry.usd_fee, entry.usd_tax) if entry.usd_cash else (Money(entry.fee), Money(entry.tax))
    details = [
        signed_won(entry.cash) if entry.usd_cash else "",
        f"수수료 {fee}",
        f"세금 {tax}" if tax else "",
    ]
    return f"현금 {entry.own_cash.signed()} ({', '.join(filter(None, details))})"


def fill_price(order: Order) -> str:
    """The average of what has filled."""
    total = order.own_amount
    return beside(Money(round(total.units / order.filled), total.currency), order.amount / order.filled)


def fill_report(entry: Entry, order: Order, names: Names) -> str:
    lines = [
        f"{names.get(entry.ticker, entry.ticker)} {shares(unsigned(entry.quantity))} {order.side.label} 체결 · "
        + beside(entry.own_price, entry.price),
        cash_and_costs(entry),
    ]
    if entry.kind is EntryKind.SELL:
        lines.append(f"실현 손익 {signed_won(entry.realised)}{_realised_split(entry)}")
    if order.filled < order.quantity:
        lines.append(f"주문 {order.quantity:,}주 중 {order.filled:,}주 체결")
    if order.evening:
        lines.append("애프터마켓 거래입니다.")
    if order.out_of_hours:
        lines.append("장이 닫혀 있어 마지막 가격으로 체결했습니다.")
    return "\n".join(filter(None, [*lines, order.note]))


def _realised_split(sale: Entry) -> str:
    """As for a holding, the price's part is the gain in dollars at the rate they were bought at."""
    if not (sale.usd_cash and (rate := Position(-sale.quantity, -sale.cost, -sale.usd_cost).rate)):
        return ""
    from_price = (sale.usd_cash + sale.usd_cost).in_won(rate)
    return f" ({split_of(from_price, sale.realised - from_price)})"


def split_of(from_price: int, from_rate: int) -> str:
    return f"주가 {signed_won(from_price)}, 환율 {signed_won(from_rate)}"


def status(desk: Desk) -> str:
    portfolio, view = desk.portfolio(), MarketView(desk.now)
    prices = view.dated_prices(desk.book.positions)
    accounts = [each for each in desk.accounts.values() if not each.closed]
    lines = [
        (f"계좌 {len(accounts)}개" if len(accounts) > 1 else desk.standing.mode.label)
        + (" · 거래 중지 중" if desk.standing.paused else ""),
        f"총자산 {won(portfolio.equity)}{view.old_price_note(desk.book.positions)}",
        f"현금 {won(portfolio.cash)} ({percent(portfolio.share_of_equity(portfolio.cash))})"
        + (f" · {desk.book.dollars} 포함" if desk.book.dollars else ""),
    ]
    if held_back := portfolio.cash - portfolio.free_cash:
        lines.append(f"그중 {won(held_back)}은 주문과 예약에 묶여 있어, 안건의 현금에서는 뺍니다.")
    for account in accounts if len(accounts) > 1 else ():
        own = portfolio.of(account.id)
        lines.append(f"{account.label} {won(own.equity)} · 현금 {won(own.cash)}")
    for ticker in sorted(desk.book.positions, key=portfolio.value, reverse=True):
        quantity, cost = portfolio.held(ticker), desk.book.position(ticker).cost
        gain = f" · {signed_percent((portfolio.value(ticker) - cost) * 100 / cost)}" if cost else ""
        if not (price := prices.get(ticker)):
            age = "현재가 없음"
        elif price.quote and not view.is_old(price):
            age = f"{span(desk.now - price.at)} 전 가격"
        else:
            age = price.dated(desk.now)
        lines.append(
            f"· {desk.name(ticker)} {shares(quantity)} · 비중 {percent(portfolio.weight(ticker))}{gain} ({age})"
        )
        if price and price.rate:
            split = desk.book.position(ticker).gain(price.own, price.rate)
            lines.append(f"  {beside(price.own, price.won)} · {split_of(split.from_price, split.from_rate)}")
    return "\n".join([*lines, f"승인 대기 {len(desk.open_cards())}건"])


def live_cards(desk: Desk) -> str:
    lines = [
        f"{card.number}번 {headline(card, desk.names)} · {card.status.label}"
        + (f" · {span(card.expires_at - desk.now)} 남음" if card.status in UNDECIDED else "")
        for card in desk.cards.values()
    ]
    return "\n".join(lines) or "기다리는 안건이 없습니다."
