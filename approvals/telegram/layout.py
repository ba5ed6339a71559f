"""How the room's messages and cards read on Telegram. Text stays plain until the moment it is sent."""

from collections.abc import Iterator
from html import escape
from textwrap import shorten

from approvals import entries
from approvals.chat import describe, standing
from approvals.core.cards import Card, Status
from approvals.core.orders import ASKED, Order
from approvals.models import Message
from installation import clock
from installation.wording import moment, percent, short_won
from ledger.performance.taxes import Taxes
from market import listing
from market.money import beside
from market.view import MarketView

# Telegram takes 4,096 UTF-16 units; the rest is room for the title and the card's status.
PART_UNITS = 3_200
LONGEST_TITLE = 200
LONGEST_NOTE = 400
LONGEST_LISTED_REASON = 100
TITLES = {
    Message.Kind.FILL: "✅ 장부에 기록됨",
    Message.Kind.FAULT: "⚠️ 확인 필요",
    Message.Kind.TODO: "📝 할 일",
    Message.Kind.REPORT: "📄 보고서",
}

Buttons = list[tuple[str, str]]


def title_of(message: Message) -> str:
    if message.role == Message.Role.OWNER:
        return "나 (대시보드)"
    if message.role == Message.Role.AGENT:
        return " · ".join(filter(None, [message.speaker, message.model]))[:LONGEST_TITLE]
    if (message.key or "").startswith(Message.ALERT):
        return "🔔 알림"
    return TITLES.get(Message.Kind(message.kind), "") + (
        f" · {message.proposal_id}번" if message.proposal_id else ""
    )


def card_text(card: Card, listed: bool = False) -> tuple[str, str]:
    """The title and body of one revision. A list gives the cash of all its cards, and cuts the reasons short."""
    draft, preview = card.draft, card.preview
    names = listing.names(preview.anchors_seen)
    lines = [
        " · ".join(filter(None, [card.mode.label, draft.kind.label, draft.author.label, draft.model])),
        "",
    ]
    for leg in preview.legs:
        amount = beside(leg.own_amount, leg.amount) if leg.rate else short_won(leg.amount)
        lines += [
            f"{'🔴' if leg.side == 'BUY' else '🔵'} {names[leg.ticker]} {leg.quantity:,}주 {leg.side.label}"
            f"{describe.where(card, leg.account)} · {amount}",
            f"기준가 {beside(leg.own, leg.price)} · {moment(leg.price_at)} · "
            f"비중 {percent(leg.weight_before)} → {percent(leg.weight_after)}",
        ]
    lines += [
        f"{each.theme} {percent(each.before)} → {percent(each.after)}"
        + ("" if each.cap is None else f" (한도 {percent(each.cap, 2)})")
        for each in preview.exposures
    ]
    lines += standing.as_asked(card, names)
    lines += [
        f"{names[each.ticker]} 목표 비중 {percent(each.before)} → {percent(each.after)}"
        for each in preview.anchors
    ]
    lines += entries.net_changes(card, names) or [
        describe.entry_line(entry, names) + describe.where(card, entry.account) for entry in preview.entries
    ]
    if hint := entries.hint(card):
        lines.append(hint)
    if principles := draft.principles:
        lines += [
            f"현금 {percent(principles.cash_floor_pct)} 이상, 한 종목 {percent(principles.max_weight_pct)} 이하",
            f"테마 한도: {principles.theme_caps_text or '없음'}",
            principles.text,
        ]
    if preview.cash_after != preview.cash_before and not listed:
        lines.append(f"현금 {short_won(preview.cash_before)} → {short_won(preview.cash_after)}")
    if tax := Taxes(MarketView(clock.now())).added_by(preview.legs):
        lines.append(tax)
    lines += preview.warnings
    if listed:
        reason = shorten(draft.reason, LONGEST_LISTED_REASON, placeholder="…")
        lines = list(filter(None, [*lines, f"이유: {reason}", describe.note(card, names)]))
    else:
        lines += ["", f"이유: {draft.reason}"]
        if draft.disproof:
            lines.append(f"틀렸다는 신호: {draft.disproof}")
    return f"{card.number}번 · {describe.headline(card, names)}"[:LONGEST_TITLE], "\n".join(lines)


def card_foot(card: Card, revision: int, armed: str = "") -> tuple[str, Buttons]:
    """The status line and buttons under a message that showed `revision`."""
    if revision != card.revision:
        return "다시 계산되어 새 메시지로 보냈습니다.", []
    status = card.status.label + (f" · {moment(card.expires_at)}까지" if card.status is Status.OPEN else "")
    labels = {
        Status.OPEN: {"approve": "승인", "reject": "반려"},
        Status.VOID: {"approve": "다시 계산", "reject": "반려"},
        Status.WAITING: {"withdraw": "승인 철회"},
        Status.STANDING: {"withdraw": "예약 철회"},
    }.get(card.status, {"revive": "되살리기"} if card.is_revivable(clock.now()) else {})
    buttons = [
        (f"한 번 더 누르면 {label}" if action == armed else label, f"{action}:{card.number}:{revision}")
        for action, label in labels.items()
    ]
    # The message above keeps the shares that were asked for, so the foot says what really filled or stands.
    short = [leg for leg in card.legs if card.key_of(leg) in card.filled_short]
    names = listing.names(card.preview.anchors_seen) if short or card.recovered or card.watches else {}
    filled = [describe.leg_line(card, leg, names) for leg in short]
    said = "\n".join([*filled, *standing.changes(card, names), describe.note(card, names)])
    return f"{status}\n{said[:LONGEST_NOTE]}".strip(), buttons


def todo_foot(order: Order) -> tuple[str, Buttons]:
    status = order.state.label + (
        f" · {order.quantity:,}주 중 {order.filled:,}주 체결" if order.filled else ""
    )
    key, rest = ":".join(map(str, order.key)), "나머지 " * bool(order.filled)
    buttons = [(f"{rest}지정가에 체결됨", f"filled:{key}"), (f"{rest}미체결", f"unfilled:{key}")]
    return status, buttons if order.state in ASKED else []


def parts(text: str) -> Iterator[str]:
    """Pieces that fit, cut at a line's end where there is one. Joined, they are the text."""
    while text:
        piece = text.encode("utf-16-le")[: PART_UNITS * 2].decode("utf-16-le", "ignore")
        if len(piece) < len(text) and (line_end := piece.rfind("\n", len(piece) // 2)) > 0:
            piece = piece[: line_end + 1]
        yield piece
        text = text[len(piece) :]


def as_html(title: str, text: str, quoted: bool, foot: str, listing: str = "") -> str:
    """An agent's words are always quoted under its name, so they cannot pass for a fill report."""
    body = f"<blockquote>{escape(text, quote=False)}</blockquote>" if quoted else escape(text, quote=False)
    if listing:
        body += f"\n{escape(listing, quote=False)}"
    head = f"<b>{escape(title, quote=False)}</b>\n" if title else ""
    return head + body + (f"\n\n<b>{escape(foot, quote=False)}</b>" if foot else "")
