from decimal import Decimal

from django import forms

from ledger.terms import Strategy
from market.money import NO_DOLLARS, USD, Money
from market.venues import Venue
from trading_room.pages.amounts import DollarField
from trading_room.pages.fields import paragraph, percentage

NO_MINUTE_BARS = "{venue} 주식은 5분봉이 없어 장기 보유나 일봉 규칙으로 운용합니다."


class StrategyForm(forms.Form):
    strategy = forms.TypedChoiceField(
        label="운용 방식",
        choices=[(each.value, each.label) for each in Strategy],
        coerce=Strategy,
        help_text="5분봉 매매는 장중 신호로, 장기 보유는 리뷰로만 판단합니다. 나머지는 장 마감 뒤에 보는 일봉 규칙입니다.",
    )
    stop_loss_pct = percentage(
        "손절 기준(%)",
        Decimal("0.1"),
        99,
        required=False,
        help_text="평균 단가보다 이만큼 내리면 손절 안건이 올라옵니다. 비우면 쓰지 않습니다.",
    )

    def offer_strategies(self, venue: Venue) -> None:
        strategy = self.fields["strategy"]
        # A rule of the owner's needs its file, which this form does not ask for.
        left_out = set() if self.initial.get("strategy") is Strategy.CUSTOM else {Strategy.CUSTOM}
        if not venue.has_minute_bars:
            left_out.add(Strategy.VWAP_EMA)
            strategy.help_text = NO_MINUTE_BARS.format(venue=venue.label)
        strategy.choices = [(each.value, each.label) for each in Strategy if each not in left_out]  # type: ignore[attr-defined]


class PlanForm(StrategyForm):
    target_price = forms.IntegerField(label="목표가(원)", min_value=1, max_value=10**10, required=False)
    chart_only = forms.BooleanField(label="차트 지표만 보고 판단", required=False)
    thesis = paragraph("투자 논리")
    disproof = paragraph("틀릴 조건", rows=2)
    rate: Decimal | None = None

    def fit(self, venue: Venue, rate: Decimal | None) -> None:
        """Leave out what the venue lacks, and ask for the target in its currency."""
        self.offer_strategies(venue)
        if not venue.has_minute_bars:
            del self.fields["chart_only"]
        if venue.currency is USD:
            self.rate, in_won = rate, self.initial.get("target_price")
            if in_won and rate and not self.initial.get("usd_target"):
                self.initial["usd_target"] = Money.from_won(in_won, rate).rounded()
            del self.fields["target_price"]
            self.fields["usd_target"] = DollarField("목표가($)", required=False)
            self.order_fields(["strategy", "stop_loss_pct", "usd_target"])

    def clean(self) -> None:
        if "usd_target" in self.cleaned_data:
            target = self.cleaned_data["usd_target"] = self.cleaned_data["usd_target"] or NO_DOLLARS
            self.cleaned_data["target_price"] = target.in_won(self.rate) if target and self.rate else None


class PhilosophyForm(forms.Form):
    text = paragraph(
        "이 종목을 대하는 원칙", rows=5, help_text="종목 에이전트가 판단할 때마다 이 글을 그대로 읽습니다."
    )


class AnchorForm(forms.Form):
    anchor = percentage("새 목표 비중(%)", help_text="0이면 관심 종목이 됩니다.")
    reason = forms.CharField(label="이유", max_length=300, required=False)
    trade = forms.BooleanField(label="새 비중에 맞춰 바로 사거나 팔기", required=False)
