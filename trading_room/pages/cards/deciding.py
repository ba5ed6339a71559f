"""The owner's buttons. Every rule is behind `approvals.door`."""

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse

from approvals import door, todos
from installation.problems import Problem
from trading_room.pages.replies import action, done

CHANNEL = "web"
BAD_REQUEST = "요청을 읽지 못했습니다. 새로 고침한 뒤 다시 눌러 주세요."


class PressForm(forms.Form):
    revision = forms.IntegerField(min_value=1, max_value=10**9)
    key = forms.SlugField(max_length=64)
    first = forms.BooleanField(required=False)


@action
def press(request: HttpRequest, number: int) -> HttpResponse:
    form = PressForm(request.POST)
    if not form.is_valid():
        raise Problem(BAD_REQUEST)
    given = form.cleaned_data
    pressed = door.press(number, given["revision"], f"web:{given['key']}", CHANNEL, given["first"])
    return JsonResponse(pressed._asdict() | {"seconds": door.ARMED_FOR.seconds})


class FillForm(forms.Form):
    revision = forms.IntegerField(min_value=1, max_value=10**9)
    leg = forms.IntegerField(min_value=0, max_value=10**4)
    shares = forms.IntegerField(min_value=0, max_value=10**9, required=False)
    price = forms.CharField(max_length=40, required=False)
    sure = forms.BooleanField(required=False)


@action
def fill(request: HttpRequest, number: int) -> HttpResponse:
    form = FillForm(request.POST)
    if not form.is_valid():
        raise Problem("체결 수량은 0 이상의 정수로, 가격은 190,000처럼 적어 주세요.")
    given = form.cleaned_data
    key = (number, given["revision"], given["leg"])
    outcome = todos.press(key, CHANNEL, given["shares"], given["price"], given["sure"])
    if not outcome.done:
        raise Problem(outcome.text)
    return done(outcome.text)


@action
def decline(request: HttpRequest, number: int) -> HttpResponse:
    words = request.POST.get("words", "").replace("\0", "")
    match request.POST.get("decision"):
        case "reject":
            outcome = door.reject(number, words, CHANNEL)
        case "revise":
            outcome = door.request_revision(number, words, CHANNEL)
        case "withdraw":
            outcome = door.withdraw(number, CHANNEL)
        case "revive":
            outcome = door.revive_one(number, CHANNEL)
        case _:
            raise Problem(BAD_REQUEST)
    return done(f"{outcome.number}번: {outcome.text}")


@action
def pause(request: HttpRequest) -> HttpResponse:
    door.pause()
    return done("거래를 중지했습니다.")


@action
def resume(request: HttpRequest) -> HttpResponse:
    door.resume()
    return done("거래를 재개했습니다.")
