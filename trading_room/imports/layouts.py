"""What the owner has said about a layout, kept under its column titles for the next file."""

import hashlib

from msgspec import convert, to_builtins

from installation import state
from market.files.companies import Directory
from market.files.statement.layouts import Layout
from market.files.statement.model import Statement
from market.files.statement.reader import read_statement
from market.files.statement.records import read_grid
from market.files.table.header import title_key
from market.files.table.reader import Source

KEY = "import_layouts"


def recall(source: Source) -> Layout | None:
    told = state.get(KEY, {})
    return convert(found, Layout) if told and (found := told.get(_signature(source))) else None


def remember(source: Source, layout: Layout) -> None:
    state.put(KEY, state.get(KEY, {}) | {_signature(source): to_builtins(layout)})


def read(source: Source, directory: Directory) -> Statement:
    return read_statement(source, directory, recall(source))


def _signature(source: Source) -> str:
    return hashlib.sha256("|".join(map(title_key, read_grid(source).titles)).encode()).hexdigest()[:16]
