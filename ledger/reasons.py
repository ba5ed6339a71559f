"""The wording of the guard's blocks."""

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
    NOT_SELLABLE = "not_sellable", "팔 수 있는 수량은 {shares:,}주입니다."
    ALREADY_SENT = "already_sent", "이미 보낸 주문입니다."
    OTHER_UNKNOWN = "other_unknown", "결과를 아직 모르는 주문이 있습니다."
    OTHER_WORKING = "other_working", "같은 종목의 {side} 주문이 진행 중입니다."
    NO_BROKER = "no_broker", "증권사 연결이 없습니다. 설정·상태의 증권사 탭에서 키를 입력하세요."
    MODES_DIFFER = "modes_differ", "안건, 계좌, 증권사 연결의 모드가 서로 다릅니다."
    LIVE_OFF = "live_off", "실전 주문이 꺼져 있습니다. TRADING_ROOM_LIVE=1로 다시 시작하세요."
    US_ON_PAPER_ONLY = "us_on_paper_only", "미국 주식은 가상 계좌에서만 거래합니다."
    PAUSED = "paused", "거래 중지 상태입니다. 대시보드에서 재개할 수 있습니다."
    DISPUTED = "disputed", "장부와 증권사 잔고가 달라, 바로잡을 때까지 사지 않습니다."
