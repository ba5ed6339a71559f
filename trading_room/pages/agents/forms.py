from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.validators import RegexValidator

from agents.llm import resting
from agents.llm.providers.base import Provider
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.providers.openai_compatible import OpenAiCompatible
from agents.llm.routing import Link, Routing
from installation import secrets

# It becomes a command-line argument, so it must not look like a flag.
model_name = RegexValidator(r"\A\w[\w.:/@\[\]-]*\Z", "모델 이름에는 영문, 숫자와 . : / - 만 쓸 수 있습니다.")
secret_text = RegexValidator(r"\A[!-~]+\Z", "공백이나 한글 없이, 발급받은 그대로 붙여 넣어 주세요.")
SECRET_LABELS = {
    "claude_cli": "구독 토큰 (선택)",
    "claude_sdk": "API 키",
    "openai_compatible": "API 키 (선택)",
}


def model_field(label: str, placeholder: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder, "autocapitalize": "off", "aria-label": label})
    return forms.CharField(
        label=label, required=False, max_length=100, validators=[model_name], widget=widget
    )


class ProviderForm(forms.Form):
    def __init__(self, provider: Provider, routing: Routing, data: Any = None) -> None:
        initial = {"model": routing.models.get(provider.name), "base_url": routing.base_url}
        super().__init__(data, initial=initial, prefix=provider.name)
        self.provider, self.routing = provider, routing
        if isinstance(provider, OpenAiCompatible):
            self.fields["base_url"] = forms.CharField(
                label="서버 주소",
                required=False,
                max_length=300,
                widget=forms.URLInput({"placeholder": "http://127.0.0.1:11434/v1"}),
            )
        self.fields["model"] = model_field("모델", provider.default_model)
        if provider.secret_name:
            stored = bool(secrets.get(provider.secret_name))
            attributes = {"autocomplete": "off", "placeholder": "저장되어 있습니다" if stored else ""}
            self.fields["secret"] = forms.CharField(
                label=SECRET_LABELS[provider.name],
                required=False,
                max_length=500,
                validators=[secret_text],
                widget=forms.PasswordInput(attributes),
            )
            if stored:
                self.fields["forget"] = forms.BooleanField(label="저장된 키 지우기", required=False)

    def clean_base_url(self) -> str:
        address = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(address)
            plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            plain = False
        if address and (not plain or parts.username or parts.query):
            raise forms.ValidationError(
                "http://127.0.0.1:11434/v1 처럼 적어 주세요. 키는 API 키 칸에 넣습니다."
            )
        return address if not address or parts.path else f"{address}/v1"

    def save(self) -> None:
        values = self.cleaned_data
        if values.get("secret") or values.get("forget"):
            secrets.put(self.provider.secret_name, values["secret"])
        self.routing.models[self.provider.name] = values["model"]
        self.routing.base_url = values.get("base_url", self.routing.base_url)
        self.routing.save()
        resting.end(self.provider.name)


class ChainForm(forms.Form):
    """One row for each place in an agent's chain."""

    def __init__(self, agent: str, routing: Routing, data: Any = None) -> None:
        super().__init__(data, prefix=agent)
        self.agent, self.routing = agent, routing
        choices = [("", "없음"), *((name, provider.label) for name, provider in PROVIDERS.items())]
        self.places = range(1, len(PROVIDERS) + 1)
        for place in self.places:
            label = f"{place}순위"
            self.fields[f"provider{place}"] = forms.ChoiceField(label=label, choices=choices, required=False)
            self.fields[f"model{place}"] = model_field(f"{label} 모델", "기본 모델")
        for place, link in enumerate(routing.chains[agent], 1):
            self.initial.update({f"provider{place}": link.provider, f"model{place}": link.model})

    def rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"provider{place}"], self[f"model{place}"]) for place in self.places]

    def links(self) -> list[Link]:
        values = self.cleaned_data
        chosen = [place for place in self.places if values.get(f"provider{place}")]
        return [Link(provider=values[f"provider{n}"], model=values.get(f"model{n}", "")) for n in chosen]

    def clean(self) -> None:
        if len({link.provider for link in self.links()}) < len(self.links()):
            raise forms.ValidationError("같은 제공자는 한 번만 넣을 수 있습니다.")

    def save(self) -> None:
        self.routing.chains[self.agent] = self.links()
        self.routing.save()
