import time
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import authenticate, login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from trading_room.access import links

LINK_USED_AT = "link_used_at"


class SignInForm(forms.Form):
    password = forms.CharField(
        label="비밀번호",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password", "autofocus": True}),
    )

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_password(self) -> None:
        self.owner = authenticate(self.request, username=links.OWNER, password=self.cleaned_data["password"])
        if self.owner is None:
            raise forms.ValidationError("비밀번호가 맞지 않습니다.")

    def get_user(self) -> Any:
        return self.owner


class SignIn(LoginView):
    template_name = "access/sign_in.html"
    form_class: Any = SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if owner := links.owner_of(request.GET.get("token", "")):
            # Signing in again would change the CSRF token under every open tab.
            if not request.user.is_authenticated:
                login(request, owner, backend="django.contrib.auth.backends.ModelBackend")
            request.session[LINK_USED_AT] = time.time()
        if request.user.is_authenticated:
            return redirect(self.get_success_url())
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(has_password=links.the_owner().has_usable_password(), **context)


def password(request: HttpRequest) -> HttpResponse:
    """A fresh link stands in for the old password: that is how a forgotten one is replaced."""
    owner = links.the_owner()
    is_first = not owner.has_usable_password()
    by_link = time.time() - request.session.get(LINK_USED_AT, 0) < links.LIFETIME.total_seconds()
    form = (SetPasswordForm if is_first or by_link else PasswordChangeForm)(owner, request.POST or None)
    form.fields["new_password1"].help_text = "10자 이상. 흔한 비밀번호나 숫자만으로는 안 됩니다."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        request.user = form.save()
        update_session_auth_hash(request, owner)
        request.session.pop(LINK_USED_AT, None)
        messages.success(request, "비밀번호를 저장했습니다.")
        return redirect("/")
    return render(request, "access/password.html", {"form": form, "is_first": is_first})


urlpatterns = [
    path("sign-in/", SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("settings/password/", password, name="password"),
]
