"""The wording of the guard's blocks and the book's refusals."""

from installation.problems import Code


class Barred(Code):
    CHECK_FAILED = "check_failed", "검사 중 오류가 났습니다({error})."
    NO_QUOTE = "no_quote", "현재가를 받지 못했습니다."
    HALTED = "halted", "거래 정지 종목입니다."
    SPLIT_SUSPECTED = "split_suspected", "분할·병합 여부를 확인하는 중입니다. 그 안건부터 결정해 주세요."
    OUTSIDE_LIMITS = "outside_limits", "현재가가 오늘의 가격 제한폭을 벗어나 믿을 수 없습니다."
    STALE_QUOTE = "stale_quote", "새 시세를 받지 못했습니다."
    EARLIER_SESSION = "earlier_session", "지난 장의 시세뿐입니다."
    STALE_BARS = "stale_bars", "분봉이 {minutes}분 넘게 들어오지 않았습니다."
    STALE_DAYS = "stale_days", "지난 장의 일봉이 아직 들어오지 않았습니다."
    NOT_SELLABLE = "not_sellable", "팔 수 있는 수량은 {shares:,}주입니다."
    ALREADY_SENT = "already_sent", "이미 보낸 주문입니다."
    OTHER_UNKNOWN = "other_unknown", "결과를 아직 모르는 주문이 있습니다."
    OTHER_WORKING = "other_working", "같은 종목의 {side} 주문이 진행 중입니다."
    NO_BROKER = "no_broker", "증권사 연결이 없습니다. 설정·상태의 증권사 탭에서 키를 입력하세요."
    MODES_DIFFER = "modes_differ", "안건, 계좌, 증권사 연결의 모드가 서로 다릅니다."
    LIVE_OFF = "live_off", "실전 주문이 꺼져 있습니다. TRADING_ROOM_LIVE=1로 다시 시작하세요."
    CLOSED = "account_closed", "닫힌 계좌에서는 거래하지 않습니다."
    LISTED_ABROAD = "listed_abroad", "{kind} 계좌에는 해외 상장 종목을 담을 수 없습니다."
    FUNDS_ONLY = "funds_only", "{kind} 계좌에는 개별 주식을 담을 수 없습니다."
    GEARED = "geared", "{kind} 계좌에는 레버리지·인버스 ETF를 담을 수 없습니다."
    PAUSED = "paused", "거래 중지 상태입니다. 대시보드에서 재개할 수 있습니다."
    DISPUTED = "disputed", "장부와 증권사 잔고가 달라, 바로잡을 때까지 사지 않습니다."


class Unbookable(Code):
    NO_CASH = "no_cash", "현금이 모자라 장부에 적을 수 없습니다."
    NO_DOLLARS = "no_dollars", "달러가 모자라 장부에 적을 수 없습니다. 환전이나 달러 입금부터 적어 주세요."
    BOOKED_SINCE = (
        "booked_since",
        "그사이 같은 종류의 기록이 장부에 적혀 겹칠 수 있습니다. 파일이라면 다시 올려 주세요.",
    )
    NO_RATE = "no_rate", "그날의 환율을 알 수 없습니다. 환율을 함께 적어 주세요."
    BAD_EXCHANGE = "bad_exchange", "환전은 원화 금액과 달러 금액을 모두 적어야 합니다."
    BAD_TRANSFER = "bad_transfer", "이체는 금액과, 서로 다른 두 계좌를 적어야 합니다."
    NO_ACCOUNT = "no_account", "없거나 닫힌 계좌에는 적을 수 없습니다."
    NOT_IN_DOLLARS = "not_in_dollars", "국내 종목은 원화로 적어 주세요."
    BAD_FRACTION = "bad_fraction", "소수점 수량은 미국 주식만, 여섯째 자리까지 적을 수 있습니다."
    NO_SHARES = "no_shares", "보유 수량보다 많이 줄일 수 없습니다."
    COST_LEFT = "cost_left", "뒤에 이어진 거래가 있어 매입 금액이 맞지 않습니다. 나중 기록부터 취소해 주세요."
    REVERSED_TWICE = "reversed_twice", "이미 취소한 기록입니다."
    BUILT_ON = (
        "built_on",
        "뒤의 기록이 이 기록을 바탕으로 계산됐습니다. 이 종목의 나중 기록({day} {kind})부터 취소해 주세요.",
    )
    SPENT_SINCE = (
        "spent_since",
        "이 기록을 취소하면 {day}의 현금이 모자랍니다. 맞는 입금을 그 날짜로 먼저 적고 취소해 주세요.",
    )
    NOT_THERE_THEN = (
        "not_there_then",
        "{day}부터 {until} 사이에는 장부에 그만큼이 없었습니다. 날짜를 확인하거나 빠진 입금부터 적어 주세요.",
    )
    IN_THE_FUTURE = "in_the_future", "아직 오지 않은 날짜는 장부에 적을 수 없습니다."
    NEGATIVE = "negative", "금액은 0보다 작을 수 없습니다."
    BAD_RATIO = "bad_ratio", "분할 비율은 1 이상의 정수 둘로 적어 주세요."
    NO_QUANTITY = "no_quantity", "수량은 1주 이상이어야 합니다."
