"""The wording of what the core says about cards and orders. A `cause` is another reason."""

from installation.problems import Code


class Why(Code):
    ABOUT = "about", "{name}: {cause}"

    # Raising a card
    ALREADY_OPEN = "already_open", "{name}: {number}번 안건이 이미 승인을 기다리고 있습니다."
    SALE_OPEN = (
        "sale_open",
        "{name}: {number}번 매도 안건이 승인을 기다리는 동안에는 매수 안건을 올리지 않습니다.",
    )
    DECLINED_TODAY = "declined_today", "오늘 이미 반려한 거래입니다."
    SOLD_TODAY = "sold_today", "오늘 판 종목은 다시 사지 않습니다."
    CARD_LIMIT = "card_limit", "오늘 매수 안건 한도 {limit}건을 다 썼습니다."
    TICKER_TWICE = "ticker_twice", "한 안건에는 같은 종목을 한 번만 넣을 수 있습니다."
    TOO_MANY = "too_many", "{name}: 현금 하한과 종목 한도 안에서는 {most:,}주까지 살 수 있습니다."
    TOO_MANY_FOR_THEME = (
        "too_many_for_theme",
        "{name}: 테마 한도({caps}) 안에서는 {most:,}주까지 살 수 있습니다.",
    )
    TOO_MANY_FOR_ONE = (
        "too_many_for_one",
        "{name}: 한 계좌의 현금과 현금 하한, 종목 한도 안에서는 {most:,}주까지 살 수 있습니다.",
    )
    NO_ACCOUNT_PAYS = (
        "no_account_pays",
        "담을 수 있는 계좌의 현금과 목표 비중, 현금 하한 {floor} 안에서는 1주도 살 수 없습니다.",
    )
    OUTSIDE_UNIVERSE = (
        "outside_universe",
        "{name}: 유니버스에 없는 종목은 살 수 없습니다. 대화에 '{name} 지켜봐줘'라고 보내면 들어갑니다.",
    )
    NOT_FOR_AGENTS = "not_for_agents", "에이전트는 장부 기입이나 손절 안건을 올릴 수 없습니다."
    ANCHOR_RANGE = "anchor_range", "목표 비중은 0%에서 100% 사이여야 합니다."
    PRINCIPLES_RANGE = "principles_range", "현금 하한과 종목 한도는 0%에서 100% 사이여야 합니다."
    BREACH = "breach", "{cause}"
    ORDER_UNDER_WAY = "order_under_way", "{name}: 진행 중인 주문이 끝난 뒤에 적을 수 있습니다."
    TOO_LARGE = "too_large", "금액이나 수량이 너무 큽니다. 숫자를 확인해 주세요."
    CASH_RESERVED = "cash_reserved", "진행 중인 주문이나 예약에 묶인 현금은 뺄 수 없습니다."
    NO_CHANGE = "no_change", "지금과 달라지는 것이 없습니다."
    NOTHING_TO_SELL = "nothing_to_sell", "팔 수량이 1주도 되지 않습니다."
    NOTHING_TO_BUY = "nothing_to_buy", "목표 비중과 현금 하한 {floor} 안에서는 1주도 살 수 없습니다."

    # Warnings on a card
    THEME_OVER = (
        "theme_over",
        "{theme} 비중이 {weight}로 테마 한도 {most}를 넘습니다. 그대로 둘 수 있지만 더 사지는 않습니다.",
    )
    THEME_FULL = "theme_full", "{theme} 테마 한도 {most} 때문에 {name} 주식을 더 살 수 없습니다."
    OVERWEIGHT = (
        "overweight",
        "{name} 비중이 {weight}로 종목 한도 {most}를 넘습니다. 그대로 둘 수 있지만 더 사지는 않습니다.",
    )
    UNDER_FLOOR = (
        "under_floor",
        "현금이 {cash}로 하한 {floor}보다 적습니다. 하한을 넘을 때까지 새로 사지 않습니다.",
    )
    PART_SELLABLE = (
        "part_sellable",
        "{name}: {held:,}주 가운데 증권사에서 지금 팔 수 있는 {shares:,}주만 올렸습니다. 앱에 걸어 둔 주문을 확인하세요.",
    )
    EXCHANGES = (
        "exchanges",
        "모자란 {dollars}는 원화로 환전합니다. 환율 {rate:,.2f}원에 환전 수수료 {spread}를 더해 약 {won:,}원입니다.",
    )
    FILL_UNHEARD = (
        "fill_unheard",
        "{number}번({name} {rest:,}주 {side})은 체결되지 않은 것으로 보고 계산했습니다. 체결됐다면 그것부터 알려 주세요.",
    )
    OWNER_EXCHANGES = (
        "owner_exchanges",
        "이 계좌의 달러가 {dollars} 모자랍니다(약 {won:,}원). 증권사 앱에서 환전하거나 원화로 주문하세요.",
    )
    FILLS_BEFORE_THE_OPEN = (
        "fills_before_the_open",
        "{venue} 장은 한국 시간 {at}에 열립니다. 닫혀 있을 때 승인하면 마지막 가격으로 체결합니다.",
    )
    WAITS_FOR_THE_OPEN = (
        "waits_for_the_open",
        "{venue} 장이 닫혀 있을 때 승인하면, 다음 개장(한국 시간 {at})에 가격을 다시 확인하고 주문합니다.",
    )
    ETF_WITHHOLDING = (
        "etf_withholding",
        "{name}: 국내 주식형 ETF라면 판 차익에 세금이 없습니다. 해외·채권·원자재·레버리지 ETF 등은 "
        "차익의 최대 15.4%를 원천징수하며, 이 안건의 금액에는 넣지 않았습니다.",
    )
    PAST_DAILY_CAP = (
        "past_daily_cap",
        "{cap} 가운데 남은 금액이 {left}이라({at} 기준), 승인해도 그 안에서만 삽니다.",
    )

    # What limits an order, and what came of it
    PRINCIPLES = "principles", "현금 하한과 비중 한도"
    BUYABLE_CASH = "buyable_cash", "증권사의 주문 가능 금액"
    SELLABLE = "sellable", "증권사의 매도 가능 수량"
    ORDER_CAP = "order_cap", "1회 한도 {cap:,}원"
    DAILY_CAP = "daily_cap", "하루 한도 {cap:,}원"
    CUT = "cut", "{limit}에 맞춰 {wanted:,}주에서 {shares:,}주로 줄였습니다."
    NO_ROOM = "no_room", "{limit} 때문에 1주도 살 수 없습니다."

    # What became of a card
    EXPIRED = "expired", "기한 안에 결정하지 않았습니다."
    BOOK_CHANGED = "book_changed", "안건을 올린 뒤 장부가 바뀌었습니다."
    PRINCIPLES_CHANGED = "principles_changed", "안건을 올린 뒤 원칙이 바뀌었습니다."
    ANCHOR_CHANGED = "anchor_changed", "안건을 올린 뒤 {name} 목표 비중이 바뀌었습니다."
    OPPOSITE_SIGNAL = "opposite_signal", "{name}에 {side} 신호가 나와 거뒀습니다."
    SALE_REPLACES = "sale_replaces", "같은 종목을 파는 {number}번 안건이 올라와 거뒀습니다."
    SUCCEEDED = "succeeded", "무효인 안건이라 실행하지 않았습니다. 다시 계산한 {number}번을 확인해 주세요."
    VOID_HELD = "void_held", "무효인 안건을 다시 계산하지 못했습니다. {cause}"
    VOID_ENDED = "void_ended", "무효인 안건이고, 지금은 적용되지 않습니다. {cause}"
    REPRICED = "repriced", "{cause} 다시 계산했으니 한 번 더 확인해 주세요."
    TOO_LATE_TO_ASK = "too_late_to_ask", "{cause} 안건의 기한이 지나 다시 묻지 않습니다."
    NOTHING_LEFT = "nothing_left", "{cause} {problem}"
    RESUMED = "resumed", "앞선 승인은 실행되지 않았습니다. 거래를 재개했으니 다시 결정해 주세요."

    # Stops
    STOP_ALSO = "stop_also", "{names}도 손절가에 닿았습니다."
    STOP_RECOMPUTED = "stop_recomputed", "장부나 팔 수 있는 수량이 바뀌어 다시 계산했습니다."
    STOP_NOT_SOLD = "stop_not_sold", "{names}: 아직 팔지 않았습니다. 팔려면 다시 승인해 주세요. {cause}"
    STOP_UNFINISHED = (
        "stop_unfinished",
        "다 팔지 못했습니다. 남은 주식은 손절가 이하이면 새 안건으로 올라오고, 다시 승인해야 팝니다.",
    )
    STOP_IN_PAUSE = (
        "stop_in_pause",
        "거래 중지 중에 손절가에 닿았습니다. 팔려면 대시보드에서 거래를 재개한 뒤 승인해 주세요.",
    )
    STOP_RESUMED = "stop_resumed", "거래를 재개했고, 아직 팔지 않았습니다. 팔려면 승인해 주세요."
    STOP_RECOVERED = "stop_recovered", "{names}: 가격이 손절가 위로 돌아왔습니다. 승인하면 그래도 팝니다."
    STOP_EMPTY = "stop_empty", "지금 손절로 팔 수 있는 주식이 남아 있지 않습니다."
    STOP_REPLACES = "stop_replaces", "{number}번 손절 안건이 대신합니다."

    # Orders
    LAPSED = "lapsed", "제한 시간 안에 주문하지 못했습니다. {cause}"
    UNATTENDED = "unattended", "그동안 프로그램이 꺼져 있었거나 주문을 처리하지 못했습니다."
    AWAITED_SALE = "awaited_sale", "함께 승인한 매도가 끝나지 않았습니다."
    ASK_AGAIN = (
        "ask_again",
        "다시 주문하지 않습니다. 아직 원하면 대시보드의 {number}번 안건에서 '다시 제안하기'를 눌러 주세요.",
    )
    TRADING_ENDED = "trading_ended", "주문하기 전에 접속 매매 시간이 끝났습니다."
    ANCHOR_OVERTAKEN = "anchor_overtaken", "승인한 뒤 {name} 목표 비중이 바뀌었습니다."
    UNTIL_THE_OPEN = "until_the_open", "장이 열리면 가격을 다시 확인하고 주문합니다."
    DELAYED = "delayed", "증권사에 연결되지 않았습니다."  # still true on an order that lapses
    UNKNOWN = "unknown", "주문이 접수됐는지 아직 모릅니다. 다시 보내지 않고 증권사에 확인하고 있습니다."
    NOT_SENT = "not_sent", "주문을 보내지 못했습니다. {cause}"
    BROKER_REFUSED = "broker_refused", "증권사가 주문을 거부했습니다. {cause}"
    EXCHANGE_REFUSED = "exchange_refused", "거래소가 {shares:,}주를 거부했습니다."
    NEVER_LISTED = "never_listed", "장이 끝날 때까지 증권사 주문 내역에 없었습니다."
    CANCELLED_AS_ASKED = "cancelled_as_asked", "요청대로 남은 {shares:,}주를 취소했습니다."
    UNFILLED_AT_CLOSE = "unfilled_at_close", "{shares:,}주는 장이 끝날 때까지 체결되지 않았습니다."
    CANCELLED_UNFILLED = "cancelled_unfilled", "{shares:,}주는 체결되지 않아 취소했습니다."
    CHANGED_AT_BROKER = "changed_at_broker", "남은 {shares:,}주가 증권사에서 취소되거나 정정됐습니다."
    OWNER_FOUND_NONE = "owner_found_none", "접수되지 않았다고 직접 확인했습니다."
    OWNER_SETTLED = "owner_settled", "결과를 직접 확인해 적었습니다."

    # To-dos. Nothing here may say that an order was placed.
    APPROVED_BY_HAND = "approved_by_hand", "승인했습니다. 주문은 증권사 앱에서 직접 내 주세요."
    TODO_WAITING = "todo_waiting", "체결됐는지 아직 듣지 못했습니다."
    TODO_LAPSED = "todo_lapsed", "답이 없어 할 일을 닫았습니다. 체결됐다면 지금이라도 알려 주세요."
    TODO_RECALLED = (
        "todo_recalled",
        "할 일을 거뒀습니다. 앱에 낸 주문이 있다면 앱에서 취소하고, 체결됐다면 알려 주세요.",
    )
    TODO_STOPPED = "todo_stopped", "손절가에 닿아 이 할 일을 닫았습니다. 이미 체결됐다면 먼저 알려 주세요."
    ANSWER_FIRST = (
        "answer_first",
        "{name}: {number}번 할 일이 답을 기다립니다. "
        "그 거래라면 '{number}번 체결 (수량)주 (가격)', 아니면 '{number}번 미체결'이라고 먼저 보내 주세요.",
    )

    # Reviving
    REVIVED = "revived", "안건을 되살렸습니다."
    REVIVED_STOP = "revived_stop", "손절 안건을 되살렸습니다. 아직 팔지 않았고, 팔려면 승인해야 합니다."
    REVISION_RETURNED = "revision_returned", "수정안이 나오지 않아 원래 안건을 다시 올립니다."
    REVISED_AS = "revised_as", "수정안은 {number}번으로 올렸습니다."
    NOT_REVIVED = "not_revived", "안건을 되살리지 못했습니다. {cause}"
    NOT_DECLINED = (
        "not_declined",
        "반려하거나 철회한 안건만 되살립니다. 지금은 '{status}' 상태입니다.{onward}",
    )
    PAST_EXPIRY = "past_expiry", "기한이 지났습니다. 결재함의 직접 제안으로 새로 올릴 수 있습니다."
    FINDING = "finding", "잔고 보정은 설정의 증권사에서, 분할·병합과 배당은 장부에서 다시 올릴 수 있습니다."

    # Deciding
    APPROVED = "approved", "승인했습니다."
    APPROVED_IN_PART = "approved_in_part", "일부만 승인했습니다. {cause}"
    HELD = "held", "실행하지 않았습니다. {cause}"
    STALE_REVISION = (
        "stale_revision",
        "보신 뒤에 안건이 다시 계산되어 실행하지 않았습니다. 새 내용을 확인하고 잠시 뒤 다시 승인해 주세요.",
    )
    PRICE_MOVED = "price_moved", "{name} 가격이 {before}에서 {after}{to} {change} 움직였습니다."
    ANCHORS_TO_FIT = "anchors_to_fit", "그사이 바뀐 목표 비중도 새 원칙에 맞춰야 합니다."
    NO_LONGER_FITS = (
        "no_longer_fits",
        "{name}: 현금 하한과 비중 한도 안에서 {shares:,}주를 살 수 없게 됐습니다.",
    )
    ONE_BY_ONE = "one_by_one", "{cause} 하나씩 승인해 주세요."
    BATCH_FAILED = "batch_failed", "함께 승인한 안건에 문제가 있어 실행하지 않았습니다."
    SAME_TERMS = "same_terms", "같은 목표 비중이나 원칙을 서로 다르게 바꾸는 안건입니다."
    SAME_ENTRIES = "same_entries", "장부 기입은 같은 종목의 다른 기입이나 매매와 함께 할 수 없습니다."
    TERMS_CLASH = "terms_clash", "함께 적용할 수 없습니다. {cause}"
    SHORT_TOGETHER = "short_together", "함께 사기에는 현금이 모자랍니다."
    NOT_OPEN = "not_open", "승인을 기다리는 안건이 아닙니다."
