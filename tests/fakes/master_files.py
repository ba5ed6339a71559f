"""KIS's master files, laid out as the real ones: zipped, CP949, fixed-width."""

import io
import zipfile

# Tail length, then the offsets of base price, halted, warning, preferred, market cap and overheating.
LAYOUTS = {"KOSPI": (227, 41, 60, 63, 158, 212, 32), "KOSDAQ": (221, 36, 55, 58, 153, 206, 27)}


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive_file:
        archive_file.writestr(name, content)
    return buffer.getvalue()


def _padded(text, width):
    return text + " " * (width - len(text.encode("cp949")))


def _record(stock, sectors):
    length, base, halted, warning, preferred, market_cap, overheated = LAYOUTS[stock.market]
    tail = ["N"] * length
    for offset, text in (
        (0, stock.group),
        (3, f"{sectors.index(stock.sector) + 1:04}00000000" if stock.group == "ST" else "0" * 12),
        (base, f"{stock.base:09}"),
        (halted, "Y" if stock.halted else "N"),
        (warning, stock.warning),
        (preferred, "0" if stock.code.endswith("0") else "1"),
        (market_cap, f"{12_345:09}"),
        (overheated, "0"),
    ):
        tail[offset : offset + len(text)] = text
    return f"{stock.code:<9}KR7{stock.code}003{_padded(stock.name, 40)}{''.join(tail)}"


def archive(name, stocks):
    sectors = sorted({stock.sector for stock in stocks})
    fund = f"F70100022KR5701000220{_padded('가상펀드', 40)}BC"  # the real files also list funds and warrants
    lines = {
        "kospi_code": [fund + "0" * 225] + [_record(s, sectors) for s in stocks if s.market == "KOSPI"],
        "kosdaq_code": [fund + "0" * 219] + [_record(s, sectors) for s in stocks if s.market == "KOSDAQ"],
        "idxcode": [f"0{number:04}{_padded(sector, 40)}" for number, sector in enumerate(sectors, 1)],
    }[name]
    return zipped(f"{name}.mst", "".join(f"{line}\n" for line in lines).encode("cp949"))


# Symbol, Korean name, English name, kind (1 index, 2 share, 3 ETP).
US_LISTED = {
    "nas": [
        ("NVDA", "엔비디아", "NVIDIA CORP", 2),
        ("QQQ", "INVESCO QQQ TRUST", "INVESCO QQQ TRUST", 3),
        ("COMP", "나스닥 종합", "NASDAQ", 1),
    ],
    "nys": [
        ("TSM", "TSMC(ADR)", "TAIWAN SEMICONDUCTOR", 2),
        ("BRK/B", "버크셔 해서웨이 B", "BERKSHIRE HATHAWAY INC", 2),
        ("GS", "골드만삭스", "GOLDMAN SACHS GROUP INC", 2),
        ("BAC-PB", "뱅크오브아메리카 우선주", "BANK OF AMERICA PFD", 2),
    ],
    "ams": [("SPY", "", "SPDR S&P 500 ETF TRUST", 3)],
}


def us_archive(exchange):
    code = exchange.upper()
    rows = [
        [
            "US",
            "22",
            code,
            "거래소",
            symbol,
            code + symbol,
            korean,
            english,
            str(kind),
            "USD",
            "4",
            "",
            "100.0000",
        ]
        + [""] * 11
        for symbol, korean, english, kind in US_LISTED[exchange]
    ]
    return zipped(f"{code}MST.COD", "".join("\t".join(row) + "\r\n" for row in rows).encode("cp949"))
