"""A broker's file: which account it is for, what it would do there, and which column is which."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from msgspec.structs import replace

from approvals import intake
from approvals.chat.describe import entry_line
from approvals.execution.opening import LONGEST_NAME, add_account
from installation.problems import Problem
from ledger import records
from ledger.models import BookEntry
from ledger.postings import is_import
from ledger.terms import AccountKind, AccountTerms
from market import names
from market.files.companies import Directory
from market.files.statement.layouts import Layout, meaning
from market.files.statement.model import Kind, Statement
from market.files.statement.reader import read_statement
from market.files.statement.records import Grid, read_grid, read_records
from market.files.table import cells
from market.money import beside
from market.venues import is_ticker
from trading_room.imports import layouts, statements, uploads
from trading_room.imports.directory import load_directory

NEW, NONE, SKIP = "new", "-", "skip"
PAGE_SIZE, SAMPLE_ROWS, MOST_ASKED = 30, 3, 30
MORE_TO_ASK = "고른 열에 모르는 말이 있습니다. 바로 아래에서 뜻을 알려 주세요."
COLUMN_LABELS = {
    "date": "날짜",
    "kind": "거래 구분",
    "name": "종목명",
    "ticker": "종목코드",
    "quantity": "수량",
    "price": "단가",
    "amount": "금액",
    "fee": "수수료",
    "tax": "세금",
    "cash": "거래 뒤 예수금",
    "currency": "통화",
    "rate": "환율",
}
KIND_LABELS = {
    Kind.BUY: "매수",
    Kind.SELL: "매도",
    Kind.DEPOSIT: "입금",
    Kind.WITHDRAWAL: "출금",
    Kind.DIVIDEND: "배당",
    Kind.INTEREST: "이자",
    Kind.FEE: "수수료",
    Kind.TAX: "세금",
    Kind.BUY_DOLLARS: "달러 사기",
    Kind.SELL_DOLLARS: "달러 팔기",
    Kind.SHARES_IN: "입고",
    Kind.SHARES_OUT: "출고",
    Kind.BONUS: "무상 입고",
}


class NewAccountForm(forms.Form):
    name = forms.CharField(label="새 계좌 이름", max_length=LONGEST_NAME)
    kind = forms.TypedChoiceField(
        label="종류", choices=[(each.value, each.label) for each in AccountKind], coerce=AccountKind
    )
    ends_practice = forms.BooleanField(
        label="연습 계좌 운용을 끝내고 실제 계좌로 옮깁니다",
        help_text="되돌릴 수 없습니다. 계획과 설정은 그대로이고, 연습 기록은 따로 남습니다.",
    )


def preview(request: HttpRequest, token: UUID) -> HttpResponse:
    content, directory, accounts = uploads.read(token), load_directory(), statements.file_accounts()
    try:
        statement = layouts.read(content, directory)
    except Problem as problem:
        read_grid(content)  # what is no table has no columns to ask about
        messages.warning(request, f"그대로는 읽지 못했습니다. 아래에서 열을 골라 주셔도 됩니다. {problem}")
        return redirect("import_columns", token)
    chosen = request.GET.get("account", "")
    account = next((each for each in accounts if str(each.id) == chosen), None)
    if not (account or chosen == NEW):
        account = _likeliest(accounts, statement)
    form = None if account else _new_account_form(request, statement.broker)
    context: dict[str, Any] = {"accounts": accounts, "account": account, "form": form, "token": token}
    context["has_api"] = any(
        each.mode.broker.has_api and not each.closed for each in records.load_accounts().values()
    )
    try:
        statements.require_none_waiting()
        found = statements.work_out(statement, directory, account)
        context |= _shown(found, request)
        if request.method == "POST" and (form is None or form.is_valid()):
            account = account or _open(form)
            if not uploads.discard(token):
                raise Problem(uploads.GONE)
            return redirect("card", statements.raise_card(found, account).number)
    except Problem as problem:
        if not uploads.exists(token):
            raise
        context["problem"] = str(problem)
    return render(request, "imports/holdings.html", context | {"broker": statement.broker})


def _likeliest(accounts: list[AccountTerms], statement: Statement) -> AccountTerms | None:
    """The one named after the file's broker, or one still empty. Another broker's file is for a new one.

    A file that names no broker goes to the account whose holdings it shares most.
    """
    broker, book = statement.broker, records.load_book()
    listed = {event.ticker for event in statement.events} - {""}

    def likeness(account: AccountTerms) -> tuple[float, bool]:
        held = book.of(account.id).positions.keys()
        return len(held & listed) / max(1, len(held | listed)), not held

    accounts = sorted(accounts, key=likeness, reverse=True)
    used = set(BookEntry.objects.exclude(ticker="").values_list("account", flat=True).distinct())
    named = [each for each in accounts if broker and broker[:2].casefold() in each.name.casefold()]
    empty = [each for each in accounts if each.id not in used and len(accounts) == 1]
    any_file = [each for each in accounts if not (broker and each.mode.broker.holds_real_money)]
    return next(iter([*named, *empty, *any_file]), None)


def _new_account_form(request: HttpRequest, broker: str) -> NewAccountForm:
    form = NewAccountForm(request.POST or None, initial={"name": broker})
    if all(each.closed or each.mode.broker.holds_real_money for each in records.load_accounts().values()):
        del form.fields["ends_practice"]
    return form


def _open(form: NewAccountForm | None) -> AccountTerms:
    assert form
    opened = add_account(**form.cleaned_data)
    return records.load_accounts()[opened]


def _shown(found: statements.Import, request: HttpRequest) -> dict[str, Any]:
    page = Paginator(found.entries[::-1], PAGE_SIZE).get_page(request.GET.get("page"))
    rows = []
    for ticker in dict.fromkeys([*found.after.positions, *found.before.positions]):
        was, held = found.before.position(ticker), found.after.position(ticker)
        average = beside(held.own_average, held.average_cost) if held.quantity else ""
        rows.append((ticker, found.names[ticker], was.quantity, held.quantity, average))
    lines = [(entry, entry_line(entry, found.names)) for entry in page]
    return {"found": found, "rows": rows, "notes": found.notes, "page": page, "lines": lines}


class ColumnsForm(forms.Form):
    """It also asks about each word and company, in the columns chosen so far, that is not understood."""

    dated_at_settlement = forms.BooleanField(
        label="매매의 날짜가 체결일이 아니라 결제일입니다", required=False
    )

    def ask_about(self, grid: Grid, told: Layout, directory: Directory) -> None:
        titles = [(title, title) for title in dict.fromkeys(grid.titles) if title]
        self.initial = {key: title or NONE for key, title in told.columns.items()}
        self.initial["dated_at_settlement"] = told.dated_at_settlement
        self.told, self.words, self.companies = told, dict[str, str](), dict[str, str]()
        for key, label in COLUMN_LABELS.items():
            choices = [("", "알아서 찾기"), *titles, (NONE, "없음")]
            self.fields[key] = forms.ChoiceField(label=label, choices=choices, required=False)
        self.order_fields(list(COLUMN_LABELS))
        kinds = [("", "고르기"), *KIND_LABELS.items(), (SKIP, "건너뛰기")]
        for place, word in self._unknown(grid, "kind", lambda word: meaning((cells.folded(word),))):
            self.words[key := f"word{place}"] = word
            self.fields[key] = forms.ChoiceField(label=f"'{word}'의 뜻", choices=kinds, required=False)
            self.initial[key] = told.words.get(word, "") if told.words.get(word, True) else SKIP
        if not self._title("ticker"):
            for place, name in self._unknown(grid, "name", lambda name: names.key(name) in directory.codes):
                self.companies[key := f"code{place}"] = name
                self.fields[key] = forms.CharField(label=f"'{name}'의 코드", max_length=12, required=False)
                self.initial[key] = told.codes.get(name, "")
        self.order_fields([*self.words, *self.companies])

    @property
    def has_new_questions(self) -> bool:
        """The columns just chosen raised them, so the owner has not seen them yet."""
        return any(key not in self.data for key in (*self.words, *self.companies))

    def _title(self, key: str) -> str:
        title = self.data.get(key, "") if self.is_bound else self.initial.get(key, "")
        return "" if title == NONE else title

    def _unknown(self, grid: Grid, key: str, is_known: Any) -> Iterator[tuple[str, str]]:
        """Each under a key of its own text, which an answer keeps when another column is chosen."""
        if (title := self._title(key)) and title in grid.titles:
            values = dict.fromkeys(cell[:100] for cell in grid.column(grid.titles.index(title)) if cell)
            for value in [each for each in values if not is_known(each)][:MOST_ASKED]:
                yield value.encode().hex(), value

    def layout(self) -> Layout:
        said = self.cleaned_data
        codes = {name: said[key].upper() for key, name in self.companies.items() if said[key]}
        if wrong := [code for code in codes.values() if not is_ticker(code)]:
            raise Problem(f"{wrong[0]}: 여섯 자리 종목코드나 미국 티커로 적어 주세요.")
        words = {
            word: None if said[key] == SKIP else Kind(said[key])
            for key, word in self.words.items()
            if said[key]
        }
        return Layout(
            columns={key: "" if said[key] == NONE else said[key] for key in COLUMN_LABELS if said[key]},
            words=self.told.words | words,
            codes=self.told.codes | codes,
            dated_at_settlement=said["dated_at_settlement"],
        )


def columns(request: HttpRequest, token: UUID) -> HttpResponse:
    content, directory = uploads.read(token), load_directory()
    grid, form = read_grid(content), ColumnsForm(request.POST or None)
    told = layouts.recall(content) or Layout()
    if not told.columns:
        with suppress(Problem):
            told = _as_read(content, told)
    form.ask_about(grid, told, directory)
    if form.is_valid():
        try:
            read_statement(content, directory, layout := form.layout())
        except Problem as problem:
            form.add_error(None, MORE_TO_ASK if form.has_new_questions else str(problem))
        else:
            layouts.remember(content, layout)
            return redirect("import_holdings", token)
    samples = [
        (title, [*filter(None, grid.column(at))][:SAMPLE_ROWS])
        for at, title in enumerate(grid.titles)
        if title
    ]
    return render(request, "imports/columns.html", {"form": form, "samples": samples})


def _as_read(content: bytes, told: Layout) -> Layout:
    """With the column of names, and of kinds if there is just one, so that their cells can be asked about at once."""
    read = read_records(content, told)
    at, titles = read.table.header.positions, read.table.header.cells
    keys = [key for key in ("name", "ticker", "kind") if read.several(key) == [key]]
    return replace(told, columns={key: titles[at[key]] for key in keys})


@require_POST
def undo(request: HttpRequest, number: int) -> HttpResponse:
    if not ((card := intake.card(number)) and is_import(card.draft.postings)):
        raise Http404
    try:
        return redirect("card", statements.raise_reversal(card).number)
    except Problem as problem:
        messages.error(request, str(problem))
        return redirect("card", number)
