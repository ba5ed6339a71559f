"""Error pages. They read nothing from the database, which may be what failed."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = (
        "보낸 내용이 너무 길거나 형식이 맞지 않습니다. "
        "다른 주소로 접속하려면 TRADING_ROOM_PUBLIC_URL에 그 주소를 적어야 합니다."
    )
    return _page(400, "요청을 읽을 수 없습니다", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(403, "할 수 없는 일입니다", "아무것도 바뀌지 않았습니다.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _page(403, "화면이 오래됐습니다", "아무것도 바뀌지 않았습니다. 새로 고친 뒤 다시 해 주세요.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(404, "없는 페이지입니다", "주소나 번호를 다시 확인해 주세요.")


def server_error(request: HttpRequest) -> HttpResponse:
    advice = "승인하던 중이었다면 다시 누르기 전에 결재함에서 안건의 상태를 확인해 주세요."
    return _page(500, "문제가 생겼습니다", advice)


def _page(status: int, title: str, advice: str) -> HttpResponse:
    return HttpResponse(
        render_to_string("access/error.html", {"title": title, "advice": advice}), status=status
    )
