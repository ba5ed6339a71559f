from typing import Any

from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "서버 모드: 텔레그램 봇, 손절 감시, 주문 감시만 실행합니다."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        from trading_room.running import parts
        from trading_room.upkeep import locks

        with parts.one_part() as background:
            locks.hold("bot")  # Telegram lets one reader poll a bot
            background.start_services()
            background.stopping.wait()
