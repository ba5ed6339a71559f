"""What brokers call their columns and their transactions. Most layouts need nothing but these words."""

import re
from functools import lru_cache

from msgspec import Struct

from market.files.statement.model import KRW, Kind
from market.files.table.header import NAME, TICKER, Column


class Layout(Struct, frozen=True, omit_defaults=True):
    """Where a file departs from the usual words. It is plain data: store it with `msgspec.to_builtins`.

    `columns` gives a key of COLUMNS its title in the file, or "" to leave it unread. `words` says what a
    transaction's name means, None being a row to pass over. `codes` gives a name or an ISIN its ticker.
    """

    broker: str = ""
    signature: tuple[str, ...] = ()  # titles that together tell this layout from others
    columns: dict[str, str] = {}
    words: dict[str, Kind | None] = {}
    codes: dict[str, str] = {}
    lines: int = 0  # to a record; 0 is as many as the header has
    currency: str = ""  # of US shares' prices, if no cell says
    dated_at_settlement: bool = False


LAYOUTS = (
    Layout("키움증권", ("유가금잔", "거래단가/환율"), {"price": "거래단가/환율"}, dated_at_settlement=True),
    Layout("키움증권", ("거래세/농특세", "상환차금"), dated_at_settlement=True),
    Layout("미래에셋증권", ("거래번호", "입출금액", "제세금합"), dated_at_settlement=True),
    Layout("미래에셋증권", ("거래종류", "외화거래금액", "예수금잔고"), dated_at_settlement=True),
    Layout("미래에셋증권", ("매매일환율", "원화매수금액")),
    Layout("미래에셋증권", ("유형", "종목구분", "보유량", "주문가능"), currency=KRW),
    Layout("신한투자증권", ("변동금액", "최종금액"), {"settled": "변동금액", "cash": "최종금액"}),
    Layout("삼성증권", ("거래명", "수수료/Fee"), {"fee": "수수료/Fee", "held": "잔고수량/펀드평가금액"}),
    Layout("NH투자증권", ("실거래일자", "잔고금액"), {"cash": "잔고금액"}),
    Layout("KB증권", ("국외수수료", "과세기준가")),
    Layout("한국투자증권", ("잔고번호", "외환잔액")),
    Layout("한국투자증권", ("대출일자", "매수수량", "매도수량", "제세금")),
    Layout("토스증권", ("종목명(종목코드)", "변제/연체합")),
)

TITLES = {
    "date": "날짜 실거래일자 체결일자 매매일자 거래일자 거래일 체결일 매매일 주문일자 주문일 일자 일시 거래일시 체결일시 "
    "date tradedate datetime",
    "time": "시각 체결시각 체결시간 거래시각 거래시간 시간 주문시각 주문시간 time",
    "kind": "매매구분 매도매수구분 매수매도구분 매수매도 매도매수 매매유형 거래구분 거래유형 거래종류 거래명 주문구분 적요 "
    "적요명 상세내용 거래내용 구분 side action type",
    "quantity": "수량 체결수량 체결량 거래수량 매매수량 주식수 주수 quantity qty shares",
    "held": "보유수량 잔고수량 보유량 보유주수 보유주식수 보유잔고 유가잔고 유가금잔 잔고",
    "price": "단가 체결단가 체결가 체결가격 체결평균가 거래단가 매매단가 거래가격 가격 price",
    "average": "평균단가 매입단가 매입평균가 매입평균가격 매입평균단가 평균매입가 평균매입단가 평균매수가 평균매수단가 매입가 "
    "매수가 매수단가 매수평균가 취득단가 평단가 평단 평균가 averagecost avgcost averageprice avgprice",
    "amount": "거래금액 체결금액 거래대금 매매금액 약정금액 amount",
    "cost": "매입금액 매수금액 총매입금액 매입원금 취득금액 투자원금 totalcost costbasis",
    "settled": "정산금액 입출금액",
    "fee": "수수료 매매수수료 fee fees commission",
    "tax": "세금 제세금 거래세 거래세등 농특세 거래세농특세 농특세부가세 부가세 소득세 주민세 소득세주민세 지방소득세 양도세 "
    "제세금대출이자 tax",
    "all_tax": "제세금합 세금합 세금합계",
    "cash": "예수금 예수금잔고 예수금잔액 현금잔액 잔액",
    "currency": "통화 통화코드 통화구분 거래통화 currency",
    "rate": "환율 매매일환율 매입환율 적용환율 거래환율 exchangerate fxrate usdkrw",
    "won": "원화금액 원화거래금액 원화환산금액",
    "dollar_amount": "외화거래금액 거래금액외",
    "dollar_settled": "외화정산금액 정산금액외 외화입출금액",
    "dollar_fee": "국외수수료 수수료외 외화수수료",
    "dollar_tax": "외국납부세액",
    "dollar_cash": "외화예수금 외화예수금잔고 외화예수금액",
    "buy_quantity": "매수수량 매수체결수량",
    "buy_price": "매수단가 매수평균가 매수가",
    "buy_amount": "매수금액 매수대금",
    "buy_won": "원화매수금액",
    "sell_quantity": "매도수량 매도체결수량",
    "sell_price": "매도단가 매도평균가 매도가",
    "sell_amount": "매도금액 매도대금",
    "sell_won": "원화매도금액",
}
COLUMNS = (TICKER.optional(), NAME, *(Column(key, names, required=False) for key, names in TITLES.items()))
SEVERAL = ("kind", "tax")  # every column with one of these titles is read
ONLY_IN_HISTORIES = re.compile(r"체결|거래수량|매매수량|거래단가|매매단가|매도수량|정산금액")
NO_TRANSACTION = re.compile(r"의견|추천|신호|전략|계획|등급|rating|계좌|account|증권사|broker|상대|표시")
KIND_OF_HOLDING = re.compile(
    r"현금|신용|융자|담보|대출|보통|일반|위탁|주식|국내|해외|코스|KOS|ETF|ISA|연금|STOCK|CASH"
)

BUY, SELL = re.compile(r"매수|구매|^매입$|^(BUY|BOUGHT|B)\b"), re.compile(r"매도|판매|매각|^(SELL|SOLD|S)\b")
UNDONE = re.compile(r"취소|정정|거부|CANCEL")
SPLIT = re.compile(r"분할|병합|감자|SPLIT")
SWEEP = re.compile(r"RP|CMA|MM[FW]|발행어음")  # where a broker parks idle cash
EXCHANGE = re.compile(r"환전|외화 ?매[수도]")
SHARES_LEG = re.compile(r"매수입고|매도출고")
CASH_LEG = re.compile(r"매수\w*출금|매도\w*입금")
MEANINGS = (  # of what is neither a trade nor an exchange; the first that fits
    (r"(무상|배당).*입고", Kind.BONUS),
    (r"입고", Kind.SHARES_IN),
    (r"출고", Kind.SHARES_OUT),
    (r"세금?환급|환급.*입금", Kind.INTEREST),
    (r"(세|세금|세액|원천징수)\W*(외화\W*)?(출금|납부|징수)|^TAX", Kind.TAX),
    (r"(이자|수수료|보수|연체료).*(출금|납부|징수)|^수수료$|^FEE", Kind.FEE),
    (r"배당|분배금|DIVIDEND", Kind.DIVIDEND),
    (r"이자|이용료|INTEREST", Kind.INTEREST),
    (r"입금|DEPOSIT", Kind.DEPOSIT),
    (r"출금|송금|WITHDRAW", Kind.WITHDRAWAL),
)


@lru_cache(maxsize=4096)
def meaning(words: tuple[str, ...], has_shares: bool = True) -> Kind | None:
    """What a row's words, one from each column that has some, say happened. None if they do not say."""
    text = " ".join(words).replace("입출금", "").replace("입출고", "").strip()
    buys, sells = any(map(BUY.search, words)), any(map(SELL.search, words))
    if EXCHANGE.search(text) and not has_shares:
        buys = buys or bool(re.search("원화 ?출금|외화 ?입금", text))
        sells = sells or bool(re.search("원화 ?입금|외화 ?출금", text))
        return None if buys == sells else Kind.BUY_DOLLARS if buys else Kind.SELL_DOLLARS
    if (buys or sells) and has_shares:
        return None if buys == sells else Kind.BUY if buys else Kind.SELL
    kind = next((kind for pattern, kind in MEANINGS if re.search(pattern, text)), None)
    return None if (buys or sells) and kind not in (Kind.FEE, Kind.TAX) else kind
