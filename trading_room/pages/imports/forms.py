from typing import Any

from django import forms

from installation.problems import Problem
from market.files.table.sheets import LIST_LIMIT


class Upload(forms.FileField):
    """Cleans to the file's bytes. Its size is checked in the browser too, before anything is sent."""

    def __init__(self, label: str = "파일", help_text: str = "") -> None:
        attributes = {
            "accept": ".csv,.tsv,.txt,.xlsx,.xls,.pdf,.gz,.parquet",
            "data-megabytes": LIST_LIMIT.megabytes,
        }
        super().__init__(label=label, help_text=help_text, required=False, widget=forms.FileInput(attributes))

    def clean(self, data: Any, initial: Any = None) -> bytes:
        if not (file := super().clean(data, initial)):
            return b""
        try:
            LIST_LIMIT.check_size(file.size)
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None
        return file.read()


def pasted(example: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3, "placeholder": example})
    return forms.CharField(label="또는 붙여넣기", required=False, max_length=200_000, widget=widget)


def content_of(form: forms.Form) -> bytes:
    """The file, or else the pasted text."""
    return form.cleaned_data.get("file") or form.cleaned_data.get("text", "").encode()


class UploadForm(forms.Form):
    file = Upload()

    def clean(self) -> None:
        if not self.errors and not content_of(self):
            self.add_error("file", "파일을 골라 주세요.")


class UniverseForm(UploadForm):
    text = pasted("삼성전자\n000660\nNVDA")


class HoldingsForm(UploadForm):
    text = pasted("종목,수량,평균단가\n삼성전자,21,71500")


class HistoryForm(UploadForm):
    ticker = forms.CharField(
        label="종목",
        max_length=100,
        required=False,
        help_text="파일에 종목코드 열이 없을 때 이름이나 코드를 적습니다.",
    )
