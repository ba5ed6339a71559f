import asyncio
from argparse import ArgumentParser
from typing import Any

from asgiref.sync import sync_to_async
from django.core.management import BaseCommand
from django.db import connections


class Command(BaseCommand):
    help = "내 AI 어시스턴트에 조회 도구와 안건 올리기를 MCP(stdio)로 엽니다. 승인은 할 수 없습니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--name", default="", help="안건에 적을 이름. 없으면 어시스턴트가 밝힌 이름을 씁니다."
        )

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        from agents.llm import mcp_server
        from agents.llm.lookups import Result
        from agents.manager import assistant

        session = assistant.Session(name)

        @sync_to_async
        def call(tool: str, arguments: Any, client: str) -> Result:
            try:
                return session.call(tool, arguments, client)
            finally:
                connections.close_all()  # it idles for days, and a restore may replace the database meanwhile

        server = mcp_server.build(
            session.tools(), call, writers=[assistant.PROPOSE], instructions=assistant.INSTRUCTIONS
        )
        connections.close_all()
        asyncio.run(mcp_server.serve_stdio(server))
