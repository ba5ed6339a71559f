"""Several cards and their joint effect in words, for the room and Telegram."""

from approvals.chat import describe, messages, standing
from approvals.core import joint
from approvals.core.desk import Desk
from approvals.models import Message
from installation.wording import percent, short_won

PAGE = "/cards/together/"


def offer(desk: Desk, asked: Message) -> None:
    """The answer to 전부 승인. It approves nothing: the confirmation is a button, on the page or on Telegram."""
    if not (cards := desk.open_cards()):
        messages.note("승인을 기다리는 안건이 없습니다.")
        return
    lines = ["아직 아무것도 승인하지 않았습니다. 목록을 열어 한 번에 승인해 주세요."]
    for card in cards:
        lines += [
            f"{card.number}번 {describe.headline(card, desk.names)}",
            *standing.as_asked(card, desk.names),
        ]
    lines += effect_lines(joint.effect(desk, cards))
    messages.note("\n".join(lines), key=f"{Message.TOGETHER}{asked.pk}", link=PAGE)


def effect_lines(effect: joint.Joint) -> list[str]:
    lines = [f"⚠️ {effect.clash} 몇 건을 빼 주세요."] if effect.clash else []
    if effect.cash_after == effect.cash_before:
        lines.append(f"현금 {short_won(effect.cash_before)} 그대로")
    else:
        after = f"{short_won(effect.cash_after)} ({percent(effect.cash_after_pct, 0)})"
        lines.append(f"현금 {short_won(effect.cash_before)} → {after}")
    if effect.set_aside:
        lines.append(f"예약 매수에 묶어 둘 {short_won(effect.set_aside)}을 뺀 금액입니다.")
    return lines + [
        f"{each.name} 비중 {percent(each.before)} → {percent(each.after)}" for each in effect.weights
    ]
