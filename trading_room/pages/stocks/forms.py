from decimal import Decimal

from django import forms

from ledger.terms import Strategy
from trading_room.pages.fields import paragraph, percentage


class PlanForm(forms.Form):
    strategy = forms.TypedChoiceField(
        label="운용 방식",
        choices=[(each.value, each.label) for each in Strategy],
        coerce=Strategy,
        help_text="규칙 매매는 5분봉 신호로 사고팝니다. 장기 보유는 리뷰로만 판단합니다.",
    )
    stop_loss_pct = percentage(
        "손절 기준(%)",
        Decimal("0.1"),
        99,
        required=False,
        help_text="평균 단가보다 이만큼 내리면 손절 안건이 올라옵니다. 비우면 쓰지 않습니다.",
    )
    target_price = forms.IntegerField(label="목표가(원)", min_value=1, max_value=10**10, required=False)
    chart_only = forms.BooleanField(label="차트 지표만 보고 판단", required=False)
    thesis = paragraph("투자 논리")
    disproof = paragraph("틀릴 조건", rows=2)


class PhilosophyForm(forms.Form):
    text = paragraph(
        "이 종목을 대하는 원칙", rows=5, help_text="종목 에이전트가 판단할 때마다 이 글을 그대로 읽습니다."
    )


class AnchorForm(forms.Form):
    anchor = percentage("새 목표 비중(%)", help_text="0이면 관심 종목이 됩니다.")
    reason = forms.CharField(label="이유", max_length=300, required=False)
    trade = forms.BooleanField(label="새 비중에 맞춰 바로 사거나 팔기", required=False)
