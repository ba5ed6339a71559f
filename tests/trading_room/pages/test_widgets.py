import pytest
from django import forms
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html

from trading_room.pages.widgets import Renderer

MARKUP = "\"'><b>&amp;"
CHOICES = [("", "없음"), (MARKUP, MARKUP), (0, 1_000)]


@pytest.mark.parametrize("value", [None, "", 0, MARKUP])
@pytest.mark.parametrize(
    "widget",
    [
        forms.TextInput(),
        forms.NumberInput(),
        forms.CheckboxInput(),
        forms.HiddenInput(),
        forms.Textarea(),
        forms.Select(choices=CHOICES),
        forms.Select(choices=[(MARKUP, CHOICES)]),
    ],
)
def test_a_widget_is_drawn_as_django_draws_it(widget, value):
    attributes = {"title": MARKUP, "required": True, "disabled": False, "max": 10_000}
    own, usual = (widget.render(MARKUP, value, attributes, each) for each in (Renderer(), DjangoTemplates()))
    assert parse_html(own) == parse_html(usual)
