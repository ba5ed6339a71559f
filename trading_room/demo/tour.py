"""The stops of the guided tour through the invented demo."""

from typing import NamedTuple

from django.urls import reverse

from agents.manager.models import ResearchReport
from trading_room.demo.abroad import ORCA


class Stop(NamedTuple):
    title: str
    text: str
    page: str  # a URL name
    ticker: str = ""
    part: str = ""  # the id of what to scroll to

    @property
    def address(self) -> str:
        if self.page == "research_report":
            page = ResearchReport.objects.filter(ticker=self.ticker).latest("at").link
        else:
            page = reverse(self.page, args=[self.ticker] if self.ticker else [])
        return f"{page}#{self.part}" if self.part else page


STOPS = (
    Stop("2분이면 둘러봅니다", "AI는 안건만 올립니다. 내가 승인해야 거래됩니다.", "home"),
    Stop("브리핑", "하루 두 번, 움직인 종목과 결정할 안건을 모아서 알려 줍니다.", "home", part="room"),
    Stop("안건", "무엇을 얼마나, 왜 사고파는지와 달라지는 비중이 한 장에 있습니다.", "inbox"),
    Stop(
        "한 번에 승인",
        "여러 안건도 확인은 한 번입니다. 승인 버튼을 두 번 눌러 보세요.",
        "together",
        part="joint",
    ),
    Stop("예약", "미리 승인해 두면, 일하는 동안 가격이 닿았을 때 주문합니다.", "standing"),
    Stop("어디에 몰려 있나", "한국과 미국 주식을 합쳐 테마, 나라, 통화별로 봅니다.", "home", part="exposure"),
    Stop(
        "미국 주식",
        "달러와 원화를 나란히 봅니다. 아래에는 주가 손익과 환율 손익이 따로 있습니다.",
        "stock",
        ORCA,
        "quote",
    ),
    Stop(
        "논리 점검",
        "산 이유가 깨지는지 코드가 지켜봅니다. 지표와 실적은 그 아래에 있습니다.",
        "stock",
        ORCA,
        "checks",
    ),
    Stop(
        "리서치 보고서",
        "근거마다 출처가 붙습니다. 데모에서는 모델 없이 숫자만 읽고 씁니다.",
        "research_report",
        ORCA,
    ),
    Stop(
        "규칙의 성적",
        "매매 규칙을 지난 가격에 돌려 보고, 그냥 들고 있는 것보다 나았는지 따져 줍니다.",
        "lab_plan",
        ORCA,
        "trial",
    ),
    Stop(
        "내 증권사 계좌",
        "데모는 가상 계좌 하나입니다. 실제로는 증권사 파일을 여기에 올려, 여러 계좌를 합쳐 봅니다.",
        "imports",
    ),
    Stop(
        "이제 시간을 넘겨 보세요",
        "위의 ‘+하루’를 누르면 새 안건과 브리핑이 옵니다. 내 계좌는 ./run up으로 엽니다.",
        "home",
    ),
)
