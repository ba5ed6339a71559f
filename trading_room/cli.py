"""The one entry point behind `trading-room`, `python manage.py` and `./run`."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import (
    CommandError,
    execute_from_command_line,
    find_commands,
    get_commands,
    load_command_class,
)
from django.db import DatabaseError, OperationalError

from installation.problems import Problem
from trading_room.running import memory

SITE = Path(__file__).resolve().parent
PROGRAM = "trading-room"
# One worker more than there are cores, since tests of real processes mostly wait.
WHOLE_SUITE = ["-q", f"--numprocesses={min((os.cpu_count() or 1) + 1, 5)}", "--dist=loadfile"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name, *arguments = sys.argv[1:] or ["help"]
    if name == "test":
        sys.exit(run_tests(arguments))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "trading_room.settings")
    if name == "demo":
        os.environ["TRADING_ROOM_DEMO"] = "1"
    try:
        dispatch(name, arguments)
    except (CommandError, Problem, ImproperlyConfigured) as mistake:
        sys.exit(one_line(mistake))
    except OperationalError as error:
        sys.exit(f"데이터베이스를 쓸 수 없습니다: {one_line(error)}")
    except DatabaseError as error:
        if type(error) is not DatabaseError:  # SQLite reports a damaged file with the base class
            raise
        sys.exit(f"데이터베이스를 읽을 수 없습니다: {one_line(error)}. `{PROGRAM} verify`로 확인해 주세요.")
    except OSError as error:
        sys.exit(f"파일이나 연결을 쓸 수 없습니다: {one_line(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


def one_line(error: Exception) -> str:
    return " ".join(str(error).removeprefix("Error: ").split())


def dispatch(name: str, arguments: list[str]) -> None:
    memory.tune()
    django.setup()
    own_commands = sorted(find_commands(str(SITE / "management")))
    if name in own_commands:
        run_own_command(name, arguments)
    elif name in ("help", "-h", "--help") and not arguments:
        print(f"사용법: {PROGRAM} <명령> [--help]\n")
        for own in own_commands:
            print(f"  {own:<14}{load_command_class('trading_room', own).help}")
    else:
        run_django_command(name, arguments)


def run_own_command(name: str, arguments: list[str]) -> None:
    command = load_command_class("trading_room", name)
    options = vars(command.create_parser(PROGRAM, name).parse_args(arguments))
    if getattr(command, "needs_database", True) and not options.get("dry_run"):
        from trading_room.upkeep.database import migrate

        migrate()
    command.execute(*options.pop("args", ()), **options | {"skip_checks": True})


def run_django_command(name: str, arguments: list[str]) -> None:
    if name not in {*get_commands(), "help", "version", "--version"}:
        raise CommandError(f"'{name}' 명령은 없습니다. `{PROGRAM} help`로 목록을 보세요.")
    if name == "migrate":
        from trading_room.upkeep.database import back_up_before_migrating

        back_up_before_migrating()
    execute_from_command_line([PROGRAM, name, *arguments])


def run_tests(arguments: list[str]) -> int | str:
    if not (SITE.parent / "tests" / "settings.py").exists():
        return "테스트는 저장소를 받은 폴더에서 `./run test`로 실행합니다."
    os.chdir(SITE.parent)
    os.environ.pop("DJANGO_SETTINGS_MODULE", None)
    import pytest

    return pytest.main(arguments or WHOLE_SUITE)
