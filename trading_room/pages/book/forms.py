"""What the owner can write in the book by hand. Each form becomes one card."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any, ClassVar

from django import forms
from msgspec.structs import replace

from approvals import entries, intake
from approvals.core.cards import Author, Card, Draft, Kind
from installation import clock
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.models import Account
from ledger.postings import Posting
from ledger.records import load_book
from ledger.terms import ZERO
from market import listing
from market.files.holdings import MOST_SHARES, MOST_WON, Holding
from trading_room.imports import holdings
from trading_room.pages.amounts import WonField
from trading_room.pages.fields import CompanyField


def raise_entry(posting: Posting, title: str = "", anchors: dict[str, Decimal] | None = None) -> Card:
    draft = Draft(Kind.ENTRY, Author.OWNER, posting.memo or entries.BY_HAND, postings=(posting,), title=title)
    return intake.submit(replace(draft, anchors=anchors or {}))


def shares_field(label: str, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=MOST_SHARES, **options)


class MemoForm(forms.Form):
    memo = forms.CharField(label="메모", max_length=200, required=False)


class EntryForm(MemoForm):
    title: ClassVar[str]
    explanation: ClassVar[str]

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        self.fields["memo"] = self.fields.pop("memo")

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
        opened = Account.objects.get().opened_at
        if not clock.day_of(opened) <= day <= clock.today():
            raise forms.ValidationError(
                f"계좌를 연 {clock.day_of(opened)}부터 오늘까지의 날짜를 골라 주세요."
            )
        return clock.now() if day == clock.today() else max(clock.at(day), opened)

    def post(self, kind: EntryKind, **details: Any) -> Card:
        given = self.cleaned_data
        return raise_entry(
            Posting(kind, amount=given["amount"], at=given["day"], memo=given["memo"], **details)
        )


class DepositForm(DatedForm):
    title = "입금"
    explanation = "계좌에 넣은 돈을 적습니다. 수익으로 치지 않습니다."
    amount = WonField("금액(원)", 1)
    field_order = ("amount",)

    def raise_card(self) -> Card:
        return self.post(EntryKind.DEPOSIT)


class WithdrawalForm(DepositForm):
    title = "출금"
    explanation = "계좌에서 뺀 돈을 적습니다. 손실로 치지 않습니다."

    def raise_card(self) -> Card:
        return self.post(EntryKind.WITHDRAWAL)


class DividendForm(DatedForm):
    title = "배당"
    explanation = "받은 배당금을 적습니다. 그 종목의 실현 손익에 들어갑니다."
    company = CompanyField()
    amount = WonField("세금 떼고 받은 금액(원)", 1)
    tax = WonField("떼인 세금(원)", required=False)
    field_order = ("company", "amount", "tax")

    def clean_tax(self) -> int | None:
        tax, amount = self.cleaned_data["tax"], self.cleaned_data.get("amount")
        if tax and amount and tax > amount:
            raise forms.ValidationError(
                "떼인 세금이 받은 금액보다 큽니다. 두 칸이 바뀌지 않았는지 확인해 주세요."
            )
        return tax

    def raise_card(self) -> Card:
        given = self.cleaned_data
        return self.post(EntryKind.DIVIDEND, ticker=given["company"].code, tax=given["tax"] or 0)


class HeldForm(EntryForm):
    ticker = forms.ChoiceField(label="종목")

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        self.names = listing.names(positions := load_book().positions)
        choices = [(code, f"{self.names[code]} ({held.quantity:,}주)") for code, held in positions.items()]
        self.fields["ticker"].choices = choices or [("", "보유 종목이 없습니다")]  # type: ignore[attr-defined]


class SplitForm(HeldForm):
    title = "분할·병합"
    explanation = "액면 분할, 병합, 무상증자로 바뀐 주식 수를 적습니다. 매입 금액은 그대로입니다."
    old_shares = shares_field("기존 주식", initial=1)
    new_shares = shares_field(
        "새 주식", help_text="1주가 5주로 나뉘면 1과 5, 10주가 1주로 합쳐지면 10과 1입니다."
    )
    amount = WonField(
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
            EntryKind.SPLIT, ticker, amount=given["amount"] or 0, new_shares=new, old_shares=old, memo=memo
        )
        return raise_entry(posting, f"{self.names[ticker]} {'분할' if new > old else '병합'} {change}")


class SharesInForm(EntryForm):
    title = "입고"
    explanation = "다른 곳에서 산 주식을 들여옵니다. 현금은 그대로입니다."
    company = CompanyField()
    quantity = shares_field("수량(주)")
    price = WonField("평균 단가(원)", 1)

    def raise_card(self) -> Card:
        given = self.cleaned_data
        company, cost = given["company"], given["quantity"] * given["price"]
        if cost > MOST_WON:
            raise Problem("매입 금액이 너무 큽니다. 수량과 단가를 확인해 주세요.")
        holding = Holding(company.code, company.name, given["quantity"], cost)
        return holdings.raise_card([holding], given["memo"] or "직접 적은 보유 종목입니다.")


class SharesOutForm(HeldForm):
    title = "출고"
    explanation = "다른 곳으로 옮긴 주식을 뺍니다. 파는 것이 아니어서 현금은 그대로입니다."
    quantity = shares_field("수량(주)")

    def raise_card(self) -> Card:
        given, portfolio = self.cleaned_data, intake.portfolio()
        ticker = given["ticker"]
        price = portfolio.prices.get(ticker) or round(portfolio.book.position(ticker).average_cost)
        return raise_entry(
            Posting(EntryKind.HOLDING, ticker, -given["quantity"], price=price, memo=given["memo"])
        )


class WriteOffForm(HeldForm):
    title = "상각"
    explanation = "상장 폐지 등으로 값이 없어진 주식을 모두 뺍니다. 출고와 달리 손실로 칩니다."
    amount = WonField("돌려받은 금액(원)", required=False, help_text="청산금을 받았을 때만 적습니다.")

    def raise_card(self) -> Card:
        given = self.cleaned_data
        ticker = given["ticker"]
        held = load_book().position(ticker).quantity
        posting = Posting(EntryKind.WRITE_OFF, ticker, held, given["amount"] or 0, memo=given["memo"])
        return raise_entry(posting, anchors={ticker: ZERO})


ENTRY_FORMS: dict[str, type[EntryForm]] = {
    "deposit": DepositForm,
    "withdrawal": WithdrawalForm,
    "dividend": DividendForm,
    "split": SplitForm,
    "shares-in": SharesInForm,
    "shares-out": SharesOutForm,
    "write-off": WriteOffForm,
}
