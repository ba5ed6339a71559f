import gc

from installation import clock, state
from ledger.records import load_account
from trading_room.upkeep import backups, retention


def back_up_now() -> None:
    backups.back_up("manual")


def back_up_daily() -> None:
    if load_account():
        backups.back_up_once_a_day()
        if state.once("pruned", clock.today()):  # only ever after a backup that holds what goes
            retention.prune()
            gc.collect()  # left to itself, it lets several days of backups' cycles pile up and spread the heap
