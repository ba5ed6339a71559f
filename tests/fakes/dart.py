"""OpenDART's replies, served by `FakeNaver`. Like the real one, it reports errors inside an HTTP 200."""

import io
import zipfile

from tests.fakes.master_files import zipped

KEY = "d4r7" * 10
SPENT_KEY = "0f0f" * 10
REPORT_PARAMETERS = "crtfc_key corp_code bsns_year reprt_code fs_div"
LIST_PARAMETERS = "crtfc_key corp_code bgn_de end_de page_no page_count"


def _status(key):
    return {KEY: "000", SPENT_KEY: "020"}.get(key, "010")


def _by_corp_code(stocks):
    return {
        f"{number:08}": stock for number, stock in enumerate(stocks.values(), 1) if stock.code.endswith("0")
    }


def companies(stocks, crtfc_key):
    if crtfc_key != KEY:
        return f"<result><status>{_status(crtfc_key)}</status><message>오류</message></result>".encode()
    pairs = [("99999999", " "), *((corp, stock.code) for corp, stock in _by_corp_code(stocks).items())]
    rows = "".join(f"<list><corp_code>{a}</corp_code><stock_code>{b}</stock_code></list>" for a, b in pairs)
    return zipped("CORPCODE.xml", f"<result>{rows}</result>")


def filings(stocks, crtfc_key, corp_code, bgn_de, end_de, page_no, page_count):
    if crtfc_key != KEY:
        return {"status": _status(crtfc_key), "message": "오류"}
    size, stock = int(page_count), _by_corp_code(stocks).get(corp_code)
    if size > 100 or len(corp_code) != 8 or len(bgn_de) != 8:
        return {"status": "100", "message": "필드의 부적절한 값입니다."}
    rows = [
        {
            "corp_name": stock.name,
            "stock_code": stock.code,
            "report_nm": f"{title}   ",
            "rcept_no": f"{day:%Y%m%d}{number:06}",
            "rcept_dt": f"{day:%Y%m%d}",
        }
        for number, (day, title) in enumerate(stock.filings if stock else [])
        if bgn_de <= f"{day:%Y%m%d}" <= end_de
    ]
    if not rows:
        return {"status": "013", "message": "조회된 데이타가 없습니다."}
    page = rows[(int(page_no) - 1) * size :][:size]
    return {"status": "000", "message": "정상", "total_page": -(-len(rows) // size), "list": page}


def company(stocks, crtfc_key, corp_code):
    if crtfc_key != KEY:
        return {"status": _status(crtfc_key), "message": "오류"}
    return {"status": "000", "message": "정상", "acc_mt": _by_corp_code(stocks)[corp_code].year_end}


def report(stocks, crtfc_key, corp_code, bsns_year, reprt_code, fs_div):
    if crtfc_key != KEY:
        return {"status": _status(crtfc_key), "message": "오류"}
    if reprt_code not in ("11011", "11012", "11013", "11014") or fs_div not in ("CFS", "OFS"):
        return {"status": "100", "message": "필드의 부적절한 값입니다."}
    none = {"status": "013", "message": "조회된 데이타가 없습니다."}
    return _by_corp_code(stocks)[corp_code].reports.get(f"{bsns_year}/{reprt_code}/{fs_div}", none)


def document(documents, crtfc_key, rcept_no):
    if crtfc_key != KEY or rcept_no not in documents:
        status = "014" if crtfc_key == KEY else _status(crtfc_key)
        return f"<result><status>{status}</status><message>오류</message></result>".encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr(f"{rcept_no}_00760.xml", "<P>첨부</P>")
        opened.writestr(f"{rcept_no}.xml", documents[rcept_no])
    return archive.getvalue()
