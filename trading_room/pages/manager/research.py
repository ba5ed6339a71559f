from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.core.validators import URLValidator
from django.db.models import Count, Max, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.manager.models import Document, Feed, Memo, ResearchReport
from agents.manager.preferences import ManagerPreferences
from agents.manager.research.evidence import MOST_MEMOS
from installation import clock, tasks
from market import listing
from market.sources import dart
from trading_room.pages.fields import LONGEST_TEXT, CompanyField, Paragraph
from trading_room.pages.paging import long_page

PAGE_SIZE, NEWEST_DOCUMENTS, MOST_FEEDS, MOST_NAMES = 20, 5, 30, 5
OFFLINE = "데모는 인터넷에 연결하지 않아 피드를 읽지 않습니다."
NEWEST_REPORTS = 5


class OptionalCompany(CompanyField):
    def __init__(self) -> None:
        super().__init__()
        self.required, self.help_text = False, "비워 두면 포트폴리오 전체에 대한 메모입니다."

    def clean(self, value: Any) -> Any:
        return super().clean(value).code if value and value.strip() else ""


class MemoForm(forms.Form):
    text = Paragraph(
        label="메모",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "예: 내년 봄에 전세금이 필요하니 현금을 넉넉히 두자."}
        ),
    )
    company = OptionalCompany()


class FeedForm(forms.Form):
    url = forms.URLField(
        label="RSS·Atom 주소",
        max_length=990,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        widget=forms.TextInput({"inputmode": "url", "placeholder": "https://…/rss"}),
    )

    def clean_url(self) -> str:
        if Feed.objects.filter(url=self.cleaned_data["url"]).exists():
            raise forms.ValidationError("이미 넣은 피드입니다.")
        if Feed.objects.count() >= MOST_FEEDS:
            raise forms.ValidationError(f"피드는 {MOST_FEEDS}개까지 넣을 수 있습니다.")
        return self.cleaned_data["url"]


def show(request: HttpRequest, **forms_shown: forms.Form | Memo | None) -> HttpResponse:
    page = Paginator(Memo.objects.order_by("-at", "-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    names = listing.names(memo.ticker for memo in page)
    context = {
        "memo_form": MemoForm(),
        "feed_form": FeedForm(),
        "page": page,
        "memos": [(names[memo.ticker], memo) for memo in page],
        "most_memos": MOST_MEMOS,
        "feeds": Feed.objects.annotate(count=Count("documents")).order_by("pk"),
        "documents": _with_names(list(_documents()[:NEWEST_DOCUMENTS])),
        "reports": _newest_reports(),
        "has_dart": dart.available(),
        "manager": ManagerPreferences.load(),
    }
    return render(request, "manager/research.html", context | forms_shown)


def _newest_reports() -> list[tuple[str, ResearchReport]]:
    """The last one of each stock."""
    last = ResearchReport.objects.values("ticker").annotate(last=Max("pk")).values("last")
    rows = ResearchReport.objects.filter(pk__in=last).only("ticker", "at", "summary")
    reports = list(rows.order_by("-at", "-pk")[:NEWEST_REPORTS])
    names = listing.names(each.ticker for each in reports)
    return [(names[each.ticker], each) for each in reports]


def documents(request: HttpRequest) -> HttpResponse:
    page = long_page(request, _documents(), PAGE_SIZE, "feed")
    return render(request, "manager/documents.html", {"page": page, "documents": _with_names(list(page))})


def save_memo(request: HttpRequest, number: int | None = None) -> HttpResponse:
    memo = get_object_or_404(Memo, pk=number) if number is not None else None
    initial = {"text": memo.text, "company": memo.ticker} if memo else {}
    form = MemoForm(request.POST if request.method == "POST" else None, initial=initial)
    if not form.is_valid():
        return show(request, memo_form=form, editing=memo)
    Memo(number, form.cleaned_data["company"], form.cleaned_data["text"], clock.now()).save()
    messages.success(request, "메모를 저장했습니다. 다음 리뷰와 대화부터 읽습니다.")
    return redirect("research")


@require_POST
def delete_memo(request: HttpRequest, number: int) -> HttpResponse:
    Memo.objects.filter(pk=number).delete()
    return redirect("research")


def add_feed(request: HttpRequest) -> HttpResponse:
    form = FeedForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return show(request, feed_form=form)
    feed, _ = Feed.objects.get_or_create(url=form.cleaned_data["url"])
    return _read(request, feed_id=feed.pk)


@require_POST
def read_feeds(request: HttpRequest) -> HttpResponse:
    return _read(request)


@require_POST
def delete_feed(request: HttpRequest, number: int) -> HttpResponse:
    Feed.objects.filter(pk=number).delete()
    return redirect("research")


def _read(request: HttpRequest, **which: int) -> HttpResponse:
    tasks.RESEARCH_FEEDS.enqueue(**which)
    messages.info(request, OFFLINE if clock.is_simulated() else "피드를 읽고 있습니다.")
    return redirect("research")


def _documents() -> QuerySet[Document]:
    return (
        Document.objects.filter(seen_at__lte=clock.now())
        .select_related("feed")
        .order_by("-published_at", "-pk")
    )


def _with_names(shown: list[Document]) -> list[tuple[Document, list[str]]]:
    names = listing.names(ticker for each in shown for ticker in each.tickers.split())
    return [(each, [names[ticker] for ticker in each.tickers.split()[:MOST_NAMES]]) for each in shown]
