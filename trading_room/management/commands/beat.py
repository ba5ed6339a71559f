from typing import Any

from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "서버 모드: 정해진 시각에 작업을 거는 스케줄러만 실행합니다."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        from trading_room.running import parts

        with parts.one_part() as background:
            background.start_beat()
            background.stopping.wait()
