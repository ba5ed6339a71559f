"""The owner's rule files in a backup. Plans name them, so a restored account needs them."""

from collections.abc import Mapping
from contextlib import suppress
from zipfile import ZipFile

from agents.rules import catalogue

FOLDER = "rules/"


def add_to(archive: ZipFile) -> None:
    for path in sorted(catalogue.folder().glob("*.py")):
        with suppress(OSError):  # one that cannot be read is no reason to go without a backup
            archive.writestr(FOLDER + path.name, path.read_bytes())


def saved_in(archive: ZipFile) -> dict[str, bytes]:
    """By rule name. Only names that a rule can have are taken, so nothing lands outside the folder."""
    names = {entry: entry.removeprefix(FOLDER).removesuffix(".py") for entry in archive.namelist()}
    return {
        name: archive.read(entry)
        for entry, name in names.items()
        if entry == f"{FOLDER}{name}.py" and catalogue.FILE_NAME.fullmatch(name)
    }


def put_back(saved: Mapping[str, bytes]) -> list[str]:
    """Those that are missing. One edited since is never overwritten. Gives what to tell the owner."""
    said = []
    for name, source in saved.items():
        path = catalogue.folder() / f"{name}.py"
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_bytes(source)
            said.append(f"규칙 파일 {FOLDER}{path.name}도 되살렸습니다.")
        elif path.read_bytes() != source:
            said.append(f"규칙 파일 {FOLDER}{path.name}는 백업과 다르지만 지금 것을 그대로 뒀습니다.")
    return said
