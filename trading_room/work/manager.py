from agents.manager import conversation
from trading_room.work.registry import job


@job("converse", queue="models")
def converse(message_id: int) -> None:
    conversation.converse(message_id)
