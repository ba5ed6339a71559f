from typing import Any

from django.core.management import BaseCommand, CommandError

from installation.wording import won
from ledger.models import BookEntry
from ledger.records import load_account, load_book


class Command(BaseCommand):
    help = "장부를 처음부터 다시 계산하고, 체결마다 승인이 있는지 확인합니다."
    needs_database = False  # it may be damaged, so it is checked before anything is written to it

    def handle(self, *args: Any, **options: Any) -> None:
        from trading_room.upkeep import damage
        from trading_room.upkeep.database import migrate

        damage.check_pages()
        with damage.noticed():
            migrate()
            self._check_book()

    def _check_book(self) -> None:
        from trading_room.upkeep.verify import verify

        if faults := verify():
            self.stdout.write("\n".join(faults))
            raise CommandError(
                f"장부에서 문제를 {len(faults)}건 찾았습니다. 거래를 중지하고 백업과 비교해 보세요."
            )
        if load_account() is None:
            self.stdout.write("아직 계좌가 없어 확인할 장부가 없습니다.")
            return
        book, fills = load_book(), BookEntry.objects.exclude(order=None).count()
        self.stdout.write(
            f"이상 없습니다. 기록 {book.version:,}건, 승인까지 확인한 체결 {fills:,}건, "
            f"현금 {won(book.cash)}, 보유 {len(book.positions)}종목."
        )
