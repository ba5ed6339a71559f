"""Django's commonest form widgets without its templates, which take half the time of a page of many fields."""

from collections.abc import Callable, Mapping
from typing import Any

from django.forms.renderers import DjangoTemplates
from django.http import HttpRequest
from django.utils.html import conditional_escape as escape
from django.utils.safestring import mark_safe

Widget = Mapping[str, Any]


class Renderer(DjangoTemplates):
    def render(self, template_name: str, context: dict[str, Any], request: HttpRequest | None = None) -> str:
        if (draw := _DRAWN.get(template_name)) and (html := draw(context["widget"])):
            return mark_safe(html)
        return super().render(template_name, context, request)


def _attributes(widget: Widget) -> str:
    return "".join(
        f" {escape(name)}" if value is True else f' {escape(name)}="{escape(value)}"'
        for name, value in widget["attrs"].items()
        if value is not False
    )


def _input(widget: Widget) -> str:
    value = "" if widget["value"] is None else f' value="{escape(widget["value"])}"'
    return (
        f'<input type="{escape(widget["type"])}" name="{escape(widget["name"])}"{value}{_attributes(widget)}>'
    )


def _textarea(widget: Widget) -> str:
    text = escape(widget["value"] or "")
    return f'<textarea name="{escape(widget["name"])}"{_attributes(widget)}>\n{text}</textarea>'


def _select(widget: Widget) -> str | None:
    """One with groups of options is left to Django."""
    if any(group for group, _, _ in widget["optgroups"]):
        return None
    options = "".join(
        f'<option value="{escape(option["value"])}"{_attributes(option)}>{escape(option["label"])}</option>'
        for _, group, _ in widget["optgroups"]
        for option in group
    )
    return f'<select name="{escape(widget["name"])}"{_attributes(widget)}>{options}</select>'


_DRAWN: dict[str, Callable[[Widget], str | None]] = {
    f"django/forms/widgets/{name}.html": draw
    for name, draw in (
        *((name, _input) for name in ("text", "number", "checkbox", "hidden")),
        ("textarea", _textarea),
        ("select", _select),
    )
}
