"""A strict, stateful KIS Open API on loopback.

    with FakeKis("kis_mock", now=clock.now) as kis:     # or the `kis` and `live_kis` fixtures
        os.environ.update(kis.env)                      # address and keys; `kis.url_env` has no keys
        kis.add("005930", "삼성전자", 71_000, held=21, depth=4)
        kis.fail("order-cash", "drop")                  # carried out, but never answered

It refuses a wrong key, token, header, tr_id, field, tick or rate. See kis_account.py for the account,
and kis_overseas.py for its US side.
"""

import json
import re
import threading
import time
from collections import defaultdict
from datetime import date, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
import time_machine

from tests.fakes.kis_account import BRANCH, Account, Refusal
from tests.fakes.kis_overseas import Overseas
from tests.fakes.loopback import QuietHandler, Server
from tests.fakes.naver import KST, session_minutes, trading_days

DAY, TIME, CODE, COUNT = r"\d{8}", r"\d{6}", "[0-9A-Z]{6}", r"[1-9]\d*"
STOCK = {"FID_COND_MRKT_DIV_CODE": "J", "FID_INPUT_ISCD": CODE}
MINUTES = STOCK | {"FID_INPUT_HOUR_1": TIME, "FID_PW_DATA_INCU_YN": "[YN]"}
PAGED = {"CTX_AREA_FK100": ".*", "CTX_AREA_NK100": r"(\d+ *)?"}
LIMIT = {"ORD_DVSN": "00|41", "EXCG_ID_DVSN_CD": "KRX"}  # 41 is the after-market's limit order
ORDER = LIMIT | {"PDNO": CODE, "ORD_QTY": COUNT, "ORD_UNPR": COUNT}
REAL_ONLY = {"FHKST11300006", "FHKST03010230", "FHPUP02100000", "TTTC8408R"}
# tr_id: (path, the method that answers, a pattern for each field)
ROUTES = {
    "FHKST01010100": ("quotations/inquire-price", "_price", STOCK),
    "FHKST11300006": ("quotations/intstock-multprice", "_prices", None),
    "FHKST03010200": ("quotations/inquire-time-itemchartprice", "_minutes",
                      MINUTES | {"FID_ETC_CLS_CODE": ""}),
    "FHKST03010230": ("quotations/inquire-time-dailychartprice", "_minutes",
                      MINUTES | {"FID_INPUT_DATE_1": DAY, "FID_FAKE_TICK_INCU_YN": ""}),
    "FHKST03010100": ("quotations/inquire-daily-itemchartprice", "_days", STOCK | {
        "FID_INPUT_DATE_1": DAY, "FID_INPUT_DATE_2": DAY, "FID_PERIOD_DIV_CODE": "D",
        "FID_ORG_ADJ_PRC": "0"}),
    "FHKST01010900": ("quotations/inquire-investor", "_flows", STOCK),
    "FHPUP02100000": ("quotations/inquire-index-price", "_index",
                      {"FID_COND_MRKT_DIV_CODE": "U", "FID_INPUT_ISCD": "0503"}),
    "TTTC0012U": ("trading/order-cash", "_buy", ORDER),
    "TTTC0011U": ("trading/order-cash", "_sell", ORDER),
    "TTTC0013U": ("trading/order-rvsecncl", "_cancel", LIMIT | {
        "KRX_FWDG_ORD_ORGNO": BRANCH, "ORGN_ODNO": r"\d{1,10}", "RVSE_CNCL_DVSN_CD": "02", "ORD_QTY": "0",
        "ORD_UNPR": "0", "QTY_ALL_ORD_YN": "Y"}),
    "TTTC0081R": ("trading/inquire-daily-ccld", "_fills", PAGED | {
        "INQR_STRT_DT": DAY, "INQR_END_DT": DAY, "SLL_BUY_DVSN_CD": "00", "CCLD_DVSN": "00",
        "INQR_DVSN": "01", "INQR_DVSN_3": "00", "EXCG_ID_DVSN_CD": "KRX|NXT|SOR|ALL", "PDNO": "",
        "ODNO": "", "ORD_GNO_BRNO": "", "INQR_DVSN_1": ""}),
    "TTTC8434R": ("trading/inquire-balance", "_balance", PAGED | {
        "AFHR_FLPR_YN": "N", "OFL_YN": "", "INQR_DVSN": "01", "UNPR_DVSN": "01", "FUND_STTL_ICLD_YN": "N",
        "FNCG_AMT_AUTO_RDPT_YN": "N", "PRCS_DVSN": "00"}),
    "TTTC8908R": ("trading/inquire-psbl-order", "_buyable", {
        "PDNO": CODE, "ORD_UNPR": r"\d+", "ORD_DVSN": "01", "CMA_EVLU_AMT_ICLD_YN": "N",
        "OVRS_ICLD_YN": "N"}),
}  # fmt: skip
BAD_FIELD = Refusal("OPSQ2001", "ERROR : INPUT_FIELD_NAME", rt_cd="2")
TOO_FAST = Refusal("EGW00201", "초당 거래건수를 초과하였습니다.", 500)
# What is said instead, after the request was carried out.
GARBLED = {
    "gateway": (500, {"rt_cd": "1", "msg_cd": "EGW00301", "msg1": "연결 시간이 초과되었습니다."}),
    "late": (200, {"rt_cd": "1", "msg_cd": "OPSQ0008", "msg1": "호출 후처리(MCI전송) 오류 입니다."}),
    "blank": (500, {"rt_cd": "1", "msg_cd": "", "msg1": ""}),
    "strange": (500, {"rt_cd": "1", "msg_cd": "EGW00999", "msg1": "알 수 없는 오류입니다."}),
    "hollow": (200, {"rt_cd": "0", "msg_cd": "MCA00000", "msg1": "정상처리 되었습니다."}),
    "html": (502, "<html>점검 중입니다</html>"),
}


def _name(path):
    return "us/" * ("/overseas-" in path) + path.rpartition("/")[2]


class FakeKis(Account):
    def __init__(self, mode="kis_mock", now=lambda: datetime.now(KST), cash=20_000_000):
        super().__init__(now, cash, is_mock=mode == "kis_mock")
        self.mode = mode
        self.us = Overseas(self)
        self.wall_clock = now  # tokens age by it
        self.app_key, self.app_secret = f"PS{mode}0123456789abcdef", f"{mode}/secret+0123456789abcdef=="
        self.account = "50123456" if self.is_mock else "68123456"
        self.product = "01"  # 29 is an IRP
        self.knows_best_execution = True  # the owner has acknowledged the notice
        self.canned = {}  # the last part of a path: the body to answer a well-formed request with
        self.per_second = 1 if self.is_mock else 18
        self.repeat_rows = False
        self.margin_rows = []  # added to the balance as they are
        self.requests = []  # the last part of each path
        self.refusals = []  # the code of each
        self.before = {}  # the last part of a path: a function to call before that request is carried out
        self.after = {}
        self.lock = threading.RLock()
        self.released = threading.Event()  # ends a "hang"
        self.token = self._token_asked_at = self._token_issued_at = None
        self._arrivals = []
        self._faults = defaultdict(list)
        self._server = Server(_Handler, self)
        self.url_env = {f"TRADING_ROOM_{mode.upper()}_URL": self._server.url}
        keys = {"APP_KEY": self.app_key, "APP_SECRET": self.app_secret, "ACCOUNT": f"{self.account}-01"}
        self.env = self.url_env | {f"{mode.upper()}_{part}": value for part, value in keys.items()}

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.stop()

    def fail(self, on, how, times=1):
        """The next requests to the path that ends in `on` go wrong.

        Not carried out: a Refusal, or "lost" (no reply). Carried out: "drop", "hang", "drip" (a reply
        that never ends) or a key of GARBLED.
        """
        self._faults[on] += [how] * times

    def recover(self):
        self._faults.clear()

    def serve(self, method, path, headers, fields):
        """The status, body and tr_cont of the reply, or None for no reply."""
        name = _name(path)
        self.before.get(name, lambda: None)()
        with self.lock:
            self.requests.append(name)
            fault = self._faults[name].pop(0) if self._faults[name] else None
            if fault == "lost":
                return None
            try:
                if isinstance(fault, Refusal):
                    raise fault
                is_token = (method, path) == ("POST", "/oauth2/tokenP")
                status, body = (
                    self._issue(fields) if is_token else self._answer(method, path, headers, fields)
                )
            except Refusal as refusal:
                self.refusals.append(refusal.body["msg_cd"])
                status, body = refusal.status, refusal.body
        self.after.get(name, lambda: None)()
        if fault == "hang":
            self.released.wait(60)
        if fault in ("hang", "drop"):
            return None
        if fault == "drip":
            return fault
        more = body.pop("tr_cont", "")
        return *GARBLED.get(fault, (status, body)), more

    def _issue(self, fields):
        now, asked = self.wall_clock(), self._token_asked_at
        for code, wrong in (
            ("EGW00103", fields.get("appkey") != self.app_key),
            ("EGW00105", fields.get("appsecret") != self.app_secret),
            ("EGW00002", fields.get("grant_type") != "client_credentials"),
        ):
            if wrong:
                return 403, {"error_code": code, "error_description": f"유효하지 않습니다: {fields}"}
        self._token_asked_at = now
        if asked and now - asked < timedelta(minutes=1):
            self.refusals.append("EGW00133")
            return 403, {"error_code": "EGW00133", "error_description": "접근토큰 발급은 1분당 1회입니다."}
        if not self.token or now - self._token_issued_at > timedelta(hours=6):
            self.token, self._token_issued_at = f"eyJ.{self.mode}.{now:%Y%m%d%H%M%S}", now
        expires = f"{self._token_issued_at + timedelta(days=1):%Y-%m-%d %H:%M:%S}"
        reply = {"access_token": self.token, "token_type": "Bearer", "expires_in": 86400}
        return 200, reply | {"access_token_token_expired": expires}

    def _admit(self, headers):
        if headers["appkey"] != self.app_key:
            raise Refusal("EGW02004", "이 서버의 앱키가 아닙니다.", 500)
        if headers["appsecret"] != self.app_secret:
            raise Refusal("EGW00304", "고객식별키가 유효하지 않습니다.", 500)
        if not self.token:
            raise Refusal("EGW00122", "token을 찾을 수 없습니다.", 500)
        if headers["authorization"] != f"Bearer {self.token}":
            raise Refusal("EGW00121", "유효하지 않은 token 입니다.", 500)
        if self.wall_clock() - self._token_issued_at > timedelta(days=1):
            raise Refusal("EGW00123", "기간이 만료된 token 입니다.", 500)
        self._arrivals = [at for at in self._arrivals if time.monotonic() - at < 1]
        if len(self._arrivals) >= self.per_second:
            raise TOO_FAST
        self._arrivals.append(time.monotonic())
        if headers["custtype"] != "P" or headers["content-type"] != "application/json; charset=utf-8":
            raise BAD_FIELD

    def _answer(self, method, path, headers, fields):
        self._admit(headers)
        tr_id = headers["tr_id"] or ""
        where, answer, patterns = self.us.route(tr_id) if "/overseas-" in path else self._route(tr_id)
        if path != where or (method == "POST") != tr_id.endswith("U"):
            raise Refusal("OPSQ0002", "없는 서비스 코드 입니다.")
        if patterns is None:
            places = range(1, min(len(fields) // 2, 30) + 1)
            patterns = {f"{name}_{place}": pattern for place in places for name, pattern in STOCK.items()}
        if "/trading/" in where:
            if (fields.get("CANO"), fields.get("ACNT_PRDT_CD")) != (self.account, self.product):
                raise Refusal("OPSQ2000", f"ERROR : INPUT INVALID_CHECK_ACNO {fields.get('CANO')}", rt_cd="2")
            patterns = patterns | {"CANO": ".*", "ACNT_PRDT_CD": ".*"}
        if set(fields) != set(patterns) or not all(
            isinstance(fields[name], str) and re.fullmatch(patterns[name], fields[name]) for name in patterns
        ):
            raise BAD_FIELD
        if bool(fields.get("CTX_AREA_NK100") or fields.get("CTX_AREA_NK200")) != (headers["tr_cont"] == "N"):
            raise BAD_FIELD
        if self.product == "29" and (method == "POST" or answer == self._fills):
            raise Refusal("APBK1744", "퇴직연금계좌는 해당 서비스가 불가합니다.", rt_cd="7")
        body = self.canned.get(_name(path)) or answer(fields)
        return 200, {"rt_cd": "0", "msg_cd": "MCA00000", "msg1": "정상처리 되었습니다."} | body

    def _route(self, tr_id):
        if self.is_mock:
            real_id = re.sub("^V", "T", tr_id)
            if tr_id.startswith("T") or real_id in REAL_ONLY:
                raise Refusal("EGW02006", "모의투자 TR 이 아닙니다.", 500)
            tr_id = real_id
        where, answer, patterns = ROUTES.get(tr_id, ("", "", None))
        return f"/uapi/domestic-stock/v1/{where}", getattr(self, answer, None), patterns

    # Orders and the account

    def _buy(self, fields, side="buy"):
        if not self.knows_best_execution:
            raise Refusal("APBK1943", "주문이 불가합니다.", rt_cd="7")
        return self.receipt(
            self.place(
                fields["PDNO"],
                side,
                int(fields["ORD_QTY"]),
                int(fields["ORD_UNPR"]),
                evening=fields["ORD_DVSN"] == "41",
            )
        )

    def _sell(self, fields):
        return self._buy(fields, "sell")

    def _cancel(self, fields):
        return self.receipt(self.cancel(int(fields["ORGN_ODNO"]), fields["ORD_DVSN"] == "41"))

    def receipt(self, order):
        output = {
            "KRX_FWDG_ORD_ORGNO": BRANCH,
            "ODNO": f"{order.number:010}",
            "ORD_TMD": f"{order.at:%H%M%S}",
            "SOR_ODNO": "",
        }
        mock_code = "40600000" if order.side == "buy" else "40590000"
        return {"msg_cd": mock_code if self.is_mock else "APBK0013", "output": output}

    def page(self, rows, fields, size, width=100):
        rows = [row for row in rows for _ in range(2 if self.repeat_rows else 1)]
        first = int(fields[f"CTX_AREA_NK{width}"] or 0)
        more = first + size < len(rows)
        cursor = {
            f"ctx_area_fk{width}": f"{self.account}^{self.product}^".ljust(width),
            f"ctx_area_nk{width}": f"{first + size if more else '':<{width}}",
        }
        return {"output1": rows[first : first + size], "tr_cont": "M" if more else "D", **cursor}

    def _fills(self, fields):
        route = fields["EXCG_ID_DVSN_CD"]
        if self.is_mock and route != "KRX":
            raise BAD_FIELD
        self.expire()
        rows = [r for r in self.rows if fields["INQR_STRT_DT"] <= f"{r.at:%Y%m%d}" <= fields["INQR_END_DT"]]
        rows = [row for row in rows if route in ("ALL", row.route)]
        totals = {"output2": {"tot_ord_qty": str(sum(row.quantity for row in rows))}}
        page = self.page([row.row(self.is_mock) for row in rows], fields, 15 if self.is_mock else 100)
        return page | totals | ({} if rows else {"msg_cd": "70070000"})

    def _balance(self, fields):
        rows = [
            {
                "pdno": code,
                "prdt_name": self.stocks[code].name,
                "trad_dvsn_name": "현금",
                "loan_dt": "",
                "hldg_qty": str(count),
                "ord_psbl_qty": str(self.sellable(code)),
                "pchs_avg_pric": f"{self.average[code]:.4f}",
                "prpr": str(self.stocks[code].price),
            }
            for code, count in self.shares.items()
        ]
        totals = {"dnca_tot_amt": "1", "prvs_rcdl_excc_amt": str(self.cash)}  # settled cash is a decoy
        return self.page(rows + self.margin_rows, fields, 20 if self.is_mock else 50) | {"output2": [totals]}

    def _buyable(self, fields):
        cash = max(0, self.buyable())
        return {
            "output": {"ord_psbl_cash": str(cash), "nrcvb_buy_amt": str(cash), "max_buy_amt": str(cash * 3)}
        }

    # Market data. History is flat, with volumes that tell the bars apart.

    def _price(self, fields):
        stock = self.stocks.get(fields["FID_INPUT_ISCD"])
        figures = (stock.price, stock.base, *stock.limits, stock.volume) if stock else (0,) * 5
        names = ("stck_prpr", "stck_sdpr", "stck_llam", "stck_mxpr", "acml_vol")
        flags = {"iscd_stat_cls_code": "58" if stock and stock.halted else "55", "temp_stop_yn": "N"}
        ratios = (
            {}
            if stock and stock.etf
            else {"per": "14.20", "pbr": "1.42", "eps": "5000.00", "bps": "50000.00"}
        )
        return {"output": dict(zip(names, map(str, figures), strict=True)) | flags | ratios}

    def _prices(self, fields):
        names = (
            "inter_shrn_iscd",
            "inter2_prpr",
            "inter2_prdy_clpr",
            "inter2_sdpr",
            "inter2_llam",
            "inter2_mxpr",
            "acml_vol",
        )
        rows = [
            (code, stock.price, stock.previous_close or stock.base, stock.base, *stock.limits, stock.volume)
            for code in fields.values()
            if (stock := self.stocks.get(code))
        ]
        return {"output": [dict(zip(names, map(str, row), strict=True)) for row in rows]}

    def _minutes(self, fields):
        day = date.fromisoformat(fields.get("FID_INPUT_DATE_1") or f"{self.now():%Y%m%d}")
        prices = dict.fromkeys(("stck_oprc", "stck_hgpr", "stck_lwpr", "stck_prpr"), self._last(fields))
        rows = [
            {
                "stck_bsop_date": f"{m:%Y%m%d}",
                "stck_cntg_hour": f"{m:%H%M%S}",
                "cntg_vol": f"{m:%H%M}",
                **prices,
            }
            for m in reversed(session_minutes(day))
            if f"{m:%H%M%S}" <= fields["FID_INPUT_HOUR_1"]  # a time still to come gets filler rows
        ]
        return {"output2": rows[: 120 if "FID_INPUT_DATE_1" in fields else 30]}

    def _days(self, fields):
        prices = dict.fromkeys(("stck_oprc", "stck_hgpr", "stck_lwpr", "stck_clpr"), self._last(fields))
        days = [f"{day:%Y%m%d}" for day in trading_days(date.fromisoformat(fields["FID_INPUT_DATE_2"]), 100)]
        rows = [{"stck_bsop_date": day, "acml_vol": day[4:], **prices} for day in reversed(days)]
        return {
            "output2": [row for row in rows if row["stck_bsop_date"] >= fields["FID_INPUT_DATE_1"]] or [{}]
        }

    def _flows(self, fields):
        net = {"frgn_ntby_qty": "120", "orgn_ntby_qty": "-20", "prsn_ntby_qty": "-100"}
        rows = [{"stck_bsop_date": f"{day:%Y%m%d}", **net} for day in trading_days(self.now().date(), 30)]
        return {"output": [rows[-1] | dict.fromkeys(net, ""), *rows[-2::-1]]}

    def _index(self, fields):
        return {"output": {"bstp_nmix_prpr": "24.10"}}

    def _last(self, fields):
        return str(self.stocks[fields["FID_INPUT_ISCD"]].price)


class _Handler(QuietHandler):
    def do_GET(self):
        self._reply(dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)))

    def do_POST(self):
        length = int(self.headers["Content-Length"] or 0)
        if length and len(body := self.rfile.read(length)) == length:  # else the sender died halfway
            self._reply(json.loads(body))

    def _reply(self, fields):
        reply = self.server.fake.serve(self.command, urlsplit(self.path).path, self.headers, fields)
        if reply == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.fake.released.wait(0.2):
                self.wfile.write(b".")
        elif reply:
            status, body, more = reply
            text = (body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).encode()
            self.send_response(status)
            self.send_header("tr_cont", more)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # the client timed out, or was killed


@pytest.fixture
def market_hours():
    """10:05 on a trading day, and ticking. `.shift(timedelta)` and `.move_to(moment)` move it."""
    with time_machine.travel(datetime(2026, 12, 22, 10, 5, tzinfo=KST).timestamp()) as traveller:
        yield traveller


def _running(mode, monkeypatch):
    from installation import clock
    from market.kis.preferences import KisPreferences

    KisPreferences(live_per_second=200, mock_per_second=200).save()
    with FakeKis(mode, now=clock.now) as fake:
        fake.per_second, fake.wall_clock = 400, lambda: datetime.now(KST)
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def kis(db, monkeypatch, market_hours):
    """A mock service whose keys the product has, set to a fast rate. Import `market_hours` with it."""
    yield from _running("kis_mock", monkeypatch)


@pytest.fixture
def live_kis(db, monkeypatch, market_hours):
    yield from _running("kis_live", monkeypatch)
