from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from installation import clock
from trading_room.running.web import add_address_arguments


class Command(BaseCommand):
    help = "키도 인터넷도 없이, 지어낸 시장이나 지난 분봉으로 전체를 써 봅니다."
    needs_database = False  # it starts from an empty one every time

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bars", type=Path, help="지어낸 시장 대신 재생할 1분봉이나 5분봉 파일")
        add_address_arguments(parser)

    def handle(self, *, bars: Path | None, port: int, host: str, **options: Any) -> None:
        from trading_room.demo import invented, stage, world
        from trading_room.running import server
        from trading_room.upkeep import database

        if not settings.DEMO:
            raise CommandError("데모는 자기 폴더에서만 돕니다. `trading-room demo`로 실행해 주세요.")
        server.reserve(port, host)
        played = world.from_file(bars) if bars else invented.invent(clock.today())
        stored = Path(settings.DATABASES["default"]["NAME"])
        for part in stored.parent.glob(f"{stored.name}*"):
            part.unlink()
        database.migrate()
        stage.stage(played)
        server.serve(port, host)
