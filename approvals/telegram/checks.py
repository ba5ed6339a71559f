"""The bot's lines in `doctor`. It only asks who the bot is: reading updates would take them from the bot."""

import asyncio

from approvals.telegram import pairing
from installation.checks import Check

NAME = "텔레그램 봇"


def checks() -> list[Check]:
    if not pairing.token():
        return [Check(NAME, "skipped", "토큰이 없습니다.", "설정 > 텔레그램에서 봇 토큰을 넣으세요.")]
    from telegram.error import TelegramError

    from approvals.telegram import client

    async def username() -> str:
        async with client.connect(pairing.token()) as bot:
            return bot.username

    try:
        name = asyncio.run(username())
    except TelegramError as error:
        return [
            Check(NAME, "failed", client.explain(error), "인터넷 연결과 설정 > 텔레그램의 토큰을 확인하세요.")
        ]
    if owner := pairing.owner():
        return [Check(NAME, "ok", f"@{name}, {owner.name} 님과 연결됨")]
    return [
        Check(
            NAME,
            "warning",
            f"@{name}, 아직 연결한 사람이 없습니다.",
            "설정 > 텔레그램의 연결 코드를 봇에게 보내세요.",
        )
    ]
