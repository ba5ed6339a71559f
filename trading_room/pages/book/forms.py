"""What the owner can write in the book by hand. Each form becomes one card."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, ClassVar

from django import forms
from django.db.models import Min
from msgspec.structs import replace

from approvals import entries, intake
from approvals.core.cards import Author, Card, Draft, Kind
from installation import clock
from installation.problems import Problem
from installation.wording import shares
from ledger.book import EntryKind
from ledger.models import Account, BookEntry, PlanRow
from ledger.postings import Posting
from ledger.records import latest_rate, load_accounts, load_book, rate_on
from ledger.splits import in_every_account
from ledger.terms import ZERO, AccountTerms
from market import listing
from market.files.holdings import MOST_SHARES, MOST_WON, Holding
from market.money import USD, Money, exact_shares, rate_between
from market.venues import US, venue_of
from market.view import MarketView
from trading_room.imports import holdings
from trading_room.pages.amounts import DollarField, MoneyField, WonField, names_its_currency
from trading_room.pages.fields import CompanyField

# An exchange's rate that is further than this from the market's is a slip of the hand.
MOST_RATE_GAP = Decimal("0.2")


def deals_in_dollars() -> bool:
    """Until then, no form speaks of currencies."""
    planned = PlanRow.objects.values_list("ticker", flat=True)
    return bool(US.among(planned)) or BookEntry.objects.filter(rate__isnull=False).exists()


def raise_entry(posting: Posting, title: str = "", anchors: dict[str, Decimal] | None = None) -> Card:
    draft = Draft(Kind.ENTRY, Author.OWNER, posting.memo or entries.BY_HAND, postings=(posting,), title=title)
    return intake.submit(replace(draft, anchors=anchors or {}))


def shares_field(label: str, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=MOST_SHARES, **options)


def quantity_field() -> forms.DecimalField:
    return forms.DecimalField(
        label="수량(주)", min_value=Decimal("0.000001"), max_value=MOST_SHARES, decimal_places=6
    )


def _by_currency(**amounts: int | Money | None) -> dict[str, Any]:
    """As a posting's fields: those in dollars go to its `usd_` ones."""
    return {
        f"usd_{name}" if isinstance(each, Money) else name: each for name, each in amounts.items() if each
    }


def account_field(label: str, accounts: Iterable[AccountTerms]) -> forms.TypedChoiceField:
    choices = [("", "고르세요"), *((each.id, each.label) for each in accounts)]
    return forms.TypedChoiceField(label=label, choices=choices, coerce=int)


class MemoForm(forms.Form):
    memo = forms.CharField(label="메모", max_length=200, required=False)


class EntryForm(MemoForm):
    title: ClassVar[str]
    explanation: ClassVar[str]
    account_label: ClassVar[str] = "계좌"  # blank: it is booked in every account that holds the share

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        self.fields["memo"] = self.fields.pop("memo")
        self.accounts = [each for each in load_accounts().values() if not each.closed]
        if len(self.accounts) > 1 and self.account_label:
            self.fields = {"account": account_field(self.account_label, self.accounts), **self.fields}
        self.shows_dollars = deals_in_dollars()
        for field in self.fields.values():
            if isinstance(field, MoneyField) and self.shows_dollars:
                field.label = str(field.label).replace("(원)", "(원 또는 $)")
                field.widget.attrs["placeholder"] = "150,000원 또는 $110.25"

    @property
    def account(self) -> int:
        """The chosen one, or the only one."""
        return self.cleaned_data.get("account", self.accounts[0].id)

    def clean(self) -> None:
        """Of a US share, a bare 110 could be won or dollars."""
        given = self.cleaned_data
        ticker = given["company"].code if "company" in given else given.get("ticker")
        if not ticker:
            return
        abroad = venue_of(ticker).currency is USD
        for name in [
            name for name, field in self.fields.items() if isinstance(field, MoneyField) and given.get(name)
        ]:
            if abroad and not names_its_currency(self.data[name]):
                self.add_error(name, "미국 주식은 $110.25나 154,350원처럼 단위를 함께 적어 주세요.")
            elif isinstance(given[name], Money) and not abroad:
                self.add_error(name, "국내 주식은 원으로 적어 주세요.")
        if given.get("quantity", 0) % 1 and not abroad:
            self.add_error("quantity", "국내 주식의 수량은 정수로 적어 주세요.")

    def raise_card(self) -> Card:
        raise NotImplementedError


class DatedForm(EntryForm):
    day = forms.DateField(
        label="날짜",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="비우면 승인하는 때로 적습니다.",
    )

    def clean_day(self) -> datetime | None:
        """A Korean date, whatever zone the server is in."""
        day: date | None = self.cleaned_data["day"]
        if day is None:
            return None
        # An imported history begins before the day that its account was added here.
        first = BookEntry.objects.filter(account=self.account).aggregate(at=Min("at"))["at"]
        opened = min(filter(None, (first, Account.objects.get(id=self.account).opened_at)))
        if not clock.day_of(opened) <= day <= clock.today():
            raise forms.ValidationError(
                f"계좌를 연 {clock.day_of(opened)}부터 오늘까지의 날짜를 골라 주세요."
            )
        return clock.now() if day == clock.today() else max(clock.at(day), opened)

    def post(self, kind: EntryKind, title: str = "", **details: Any) -> Card:
        given = self.cleaned_data
        return raise_entry(
            Posting(
                kind,
                account=self.account,
                at=given["day"],
                memo=given["memo"],
                **_by_currency(amount=given["amount"]),
                **details,
            ),
            title,
        )


class DepositForm(DatedForm):
    title = "입금"
    explanation = "계좌에 넣은 돈을 적습니다. 수익으로 치지 않습니다."
    amount = MoneyField("금액(원)", 1)
    field_order = ("amount",)

    def raise_card(self) -> Card:
        return self.post(EntryKind.DEPOSIT)


class WithdrawalForm(DepositForm):
    title = "출금"
    explanation = "계좌에서 뺀 돈을 적습니다. 손실로 치지 않습니다."

    def raise_card(self) -> Card:
        return self.post(EntryKind.WITHDRAWAL)


class TransferForm(DepositForm):
    title = "이체"
    explanation = "내 계좌끼리 옮긴 돈을 적습니다. 전체로는 입금도 출금도 아닙니다."
    account_label = "보내는 계좌"

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        self.fields["to_account"] = account_field("받는 계좌", self.accounts)
        self.order_fields(["account", "to_account"])

    def raise_card(self) -> Card:
        to, amount = self.cleaned_data["to_account"], self.cleaned_data["amount"]
        labels = {each.id: each.label for each in self.accounts}
        moved = amount if isinstance(amount, Money) else Money(amount)
        title = f"{labels[self.account]} → {labels[to]} {moved} 이체"
        return self.post(EntryKind.TRANSFER, title, to_account=to)


class DividendForm(DatedForm):
    title = "배당"
    explanation = "받은 배당금을 적습니다. 그 종목의 실현 손익에 들어갑니다."
    company = CompanyField()
    amount = MoneyField("세금 떼고 받은 금액(원)", 1)
    tax = MoneyField("떼인 세금(원)", required=False)
    field_order = ("company", "amount", "tax")

    def clean_tax(self) -> int | Money | None:
        tax, amount = self.cleaned_data["tax"], self.cleaned_data.get("amount")
        if tax and amount and type(tax) is not type(amount):
            raise forms.ValidationError("받은 금액과 같은 통화로 적어 주세요.")
        if tax and amount and tax > amount:
            raise forms.ValidationError(
                "떼인 세금이 받은 금액보다 큽니다. 두 칸이 바뀌지 않았는지 확인해 주세요."
            )
        return tax

    def raise_card(self) -> Card:
        given = self.cleaned_data
        return self.post(EntryKind.DIVIDEND, ticker=given["company"].code, **_by_currency(tax=given["tax"]))


class ExchangeForm(DatedForm):
    title = "환전"
    explanation = "원화와 달러를 바꾼 것을 적습니다. 입금도 출금도 아닙니다."
    direction = forms.ChoiceField(
        label="방향",
        choices=[("buy", "원화 → 달러"), ("sell", "달러 → 원화")],
        initial="buy",
        widget=forms.RadioSelect,
    )
    dollars = DollarField("달러($)", places=2)
    amount = WonField("내거나 받은 원화(원)", 1, help_text="환전 수수료까지 넣은 금액입니다.")
    field_order = ("direction", "dollars", "amount")

    def raise_card(self) -> Card:
        given = self.cleaned_data
        dollars, paid_at = given["dollars"], rate_between(given["amount"], given["dollars"])
        market = rate_on(given["day"]) if given["day"] else latest_rate(MarketView(clock.now()))
        if market and abs(paid_at / market - 1) > MOST_RATE_GAP:
            raise Problem(
                f"1달러에 {paid_at:,.2f}원이 됩니다. 환율은 {market:,.2f}원이니 두 금액을 확인해 주세요."
            )
        return self.post(EntryKind.EXCHANGE, usd_amount=dollars if given["direction"] == "buy" else -dollars)


class HeldForm(EntryForm):
    ticker = forms.ChoiceField(label="종목")

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        self.names = listing.names(positions := load_book().positions)
        choices = [
            (code, f"{self.names[code]} ({shares(held.quantity)})") for code, held in positions.items()
        ]
        self.fields["ticker"].choices = choices or [("", "보유 종목이 없습니다")]  # type: ignore[attr-defined]


class SplitForm(HeldForm):
    title = "분할·병합"
    explanation = "액면 분할, 병합, 무상증자로 바뀐 주식 수를 적습니다. 매입 금액은 그대로입니다."
    account_label = ""
    old_shares = shares_field("기존 주식", initial=1)
    new_shares = shares_field(
        "새 주식", help_text="1주가 5주로 나뉘면 1과 5, 10주가 1주로 합쳐지면 10과 1입니다."
    )
    amount = MoneyField(
        "단주 대금(원)", required=False, help_text="1주가 안 되는 몫을 현금으로 받았을 때 적습니다."
    )

    def raise_card(self) -> Card:
        given = self.cleaned_data
        ticker, old, new = given["ticker"], given["old_shares"], given["new_shares"]
        if old == new:
            raise Problem("기존 주식과 새 주식의 수가 같습니다.")
        change = f"{old:,}주 → {new:,}주"
        memo = f"{change} {given['memo']}".strip()
        posting = Posting(
            EntryKind.SPLIT,
            ticker,
            new_shares=new,
            old_shares=old,
            memo=memo,
            **_by_currency(amount=given["amount"]),
        )
        title = f"{self.names[ticker]} {'분할' if new > old else '병합'} {change}"
        return intake.submit(
            Draft(
                Kind.ENTRY, Author.OWNER, memo, postings=in_every_account(posting, load_book()), title=title
            )
        )


class SharesInForm(EntryForm):
    title = "입고"
    explanation = "다른 곳에서 산 주식을 들여옵니다. 현금은 그대로입니다."
    company = CompanyField()
    quantity = quantity_field()
    price = MoneyField("평균 단가(원)", 1, places=4)
    rate = forms.DecimalField(
        label="산 날의 환율(원)",
        min_value=500,
        max_value=5_000,
        decimal_places=4,
        required=False,
        help_text="단가를 달러로 적을 때만 씁니다. 비우면 오늘 환율로 칩니다.",
    )

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        if not self.shows_dollars:
            del self.fields["rate"]

    def raise_card(self) -> Card:
        given = self.cleaned_data
        company, quantity, price = given["company"], exact_shares(given["quantity"]), given["price"]
        reason, usd_costs = given["memo"] or "직접 적은 보유 종목입니다.", {}
        if isinstance(price, Money):
            if not (rate := given.get("rate") or holdings.todays_dollar_rate()):
                raise Problem(
                    "오늘 환율을 아직 받지 못했습니다. 단가를 원으로 적거나 잠시 뒤에 다시 해 주세요."
                )
            if not given.get("rate"):
                reason += f" 매입 금액은 오늘 환율 {rate:,.2f}원으로 쳤습니다."
                reason += " 산 날의 환율과 다르면 반려하고, 단가를 원으로 적어 주세요."
            usd_costs[company.code] = price * quantity
            cost = usd_costs[company.code].in_won(rate)
        else:
            cost = round(quantity * price)
        if cost > MOST_WON:
            raise Problem("매입 금액이 너무 큽니다. 수량과 단가를 확인해 주세요.")
        holding = Holding(company.code, company.name, quantity, cost)
        return holdings.raise_card([holding], reason, usd_costs=usd_costs, account=self.account)


class SharesOutForm(HeldForm):
    title = "출고"
    explanation = "다른 곳으로 옮긴 주식을 뺍니다. 파는 것이 아니어서 현금은 그대로입니다."
    quantity = quantity_field()

    def raise_card(self) -> Card:
        given, portfolio = self.cleaned_data, intake.portfolio()
        ticker = given["ticker"]
        price = portfolio.prices.get(ticker) or round(portfolio.book.position(ticker).average_cost)
        return raise_entry(
            Posting(
                EntryKind.HOLDING,
                ticker,
                -exact_shares(given["quantity"]),
                price=price,
                memo=given["memo"],
                account=self.account,
            )
        )


class WriteOffForm(HeldForm):
    title = "상각"
    explanation = "상장 폐지 등으로 값이 없어진 주식을 모두 뺍니다. 출고와 달리 손실로 칩니다."
    amount = MoneyField("돌려받은 금액(원)", required=False, help_text="청산금을 받았을 때만 적습니다.")

    def raise_card(self) -> Card:
        given = self.cleaned_data
        ticker = given["ticker"]
        book = load_book()
        if not (held := book.of(self.account).position(ticker).quantity):
            raise Problem("이 계좌에는 없는 종목입니다.")
        posting = Posting(
            EntryKind.WRITE_OFF,
            ticker,
            held,
            memo=given["memo"],
            account=self.account,
            **_by_currency(amount=given["amount"]),
        )
        return raise_entry(
            posting, anchors={ticker: ZERO} if held == book.position(ticker).quantity else None
        )


ENTRY_FORMS: dict[str, type[EntryForm]] = {
    "deposit": DepositForm,
    "withdrawal": WithdrawalForm,
    "transfer": TransferForm,
    "dividend": DividendForm,
    "exchange": ExchangeForm,
    "split": SplitForm,
    "shares-in": SharesInForm,
    "shares-out": SharesOutForm,
    "write-off": WriteOffForm,
}
