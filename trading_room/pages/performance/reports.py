"""The shelf of reports and earnings notes, and each report as a page or a file."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from agents.manager.models import EarningsNote
from agents.reports import files, schedule
from agents.reports.models import Report
from installation import clock
from market import listing

PAGE_SIZE = 20
# A report carries its own styles, so that it opens offline. It may do nothing else.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def shelf(request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("kind", "")
    if kind == "earnings":
        page = Paginator(EarningsNote.objects.order_by("-at", "-pk"), PAGE_SIZE).get_page(
            request.GET.get("page")
        )
        names = listing.names(note.ticker for note in page)
        notes = [(names[note.ticker], note) for note in page]
        return render(request, "reports/shelf.html", {"kind": kind, "page": page, "notes": notes})
    kind = kind if kind in Report.Kind.values else ""
    reports = Report.objects.filter(kind__startswith=kind).defer("html").order_by("-last", "kind")
    context = {"kind": kind, "page": Paginator(reports, PAGE_SIZE).get_page(request.GET.get("page"))}
    return render(request, "reports/shelf.html", context)


def _report(kind: str, last: str) -> Report:
    if report := files.find(kind, last):
        return report
    raise Http404


def read(request: HttpRequest, kind: str, last: str) -> HttpResponse:
    report = _report(kind, last)
    way_back = render_to_string("reports/way_back.html", {"report": report})
    html = report.html.replace("<body>", f"<body>{way_back}", 1)
    return HttpResponse(html, headers={"Content-Security-Policy": POLICY})


def download(request: HttpRequest, kind: str, last: str) -> HttpResponse:
    report = _report(kind, last)
    disposition = content_disposition_header(True, report.file_name)
    return HttpResponse(report.html, headers={"Content-Disposition": disposition})


@require_POST
def rewrite(request: HttpRequest, kind: str, last: str) -> HttpResponse:
    report = _report(kind, last)
    schedule.rewrite(report, clock.now())
    messages.success(request, f"{report.title}를 지금 장부로 다시 썼습니다.")
    return redirect("reports")
