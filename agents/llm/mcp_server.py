"""Serving tools by the Model Context Protocol: over stdio, or on loopback for one run of a model's CLI.

The SDK takes a second to import, so import this module where it is used.
"""

import asyncio
import hmac
import queue
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from secrets import token_urlsafe
from typing import Any, Self

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agents.llm.lookups import Result
from agents.llm.providers.base import Tool

LARGEST_REQUEST = 64_000


def build(
    tools: Sequence[Tool],
    call: Callable[[str, Any, str], Awaitable[Result]],
    *,
    writers: Collection[str] = (),
    instructions: str | None = None,
    on_listing: Callable[[], None] = lambda: None,
) -> Server:
    """`call` gets a tool's name, its arguments and the client's name. All but `writers` are marked read-only."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        on_listing()
        return types.ListToolsResult(tools=[_listed(tool, tool.name not in writers) for tool in tools])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        client = context.session.client_params
        result = await call(params.name, params.arguments, client.client_info.name if client else "")
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.failed)

    return Server("trading-room", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)


def _listed(tool: Tool, read_only: bool) -> types.Tool:
    required = [name for name, field in tool.arguments.model_fields.items() if field.is_required()]
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.arguments.strict_schema() | {"required": required},
        annotations=types.ToolAnnotations(
            read_only_hint=read_only, destructive_hint=False, open_world_hint=False
        ),
    )


async def serve_stdio(server: Server) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class LoopbackServer:
    """Its token is good until it closes or `seconds` pass.

    Tools run in the thread that calls `attend`, which has the database connection and a replay's context.
    """

    def __init__(self, tools: Sequence[Tool], look_up: Callable[[str, Any], Result], seconds: float) -> None:
        self.token = token_urlsafe(32)
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.expires = time.monotonic() + seconds
        self._look_up = look_up
        self._listed = threading.Event()
        self._asked: queue.SimpleQueue[tuple[str, Any, Future[Result]]] = queue.SimpleQueue()
        self._app = build(tools, self._ask, on_listing=self._listed.set).streamable_http_app(
            json_response=True, stateless_http=True, max_request_body_size=LARGEST_REQUEST
        )
        self._server = uvicorn.Server(
            uvicorn.Config(
                self._guard,
                interface="asgi3",
                ws="none",
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=1,
            )
        )

    def __enter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        threading.Thread(target=self._server.run, args=([listener],), name="tools", daemon=True).start()
        return self

    def __exit__(self, *raised: object) -> None:
        self.expires = 0
        self._server.should_exit = True

    @property
    def was_reached(self) -> bool:
        return self._listed.is_set()

    def attend(self, seconds: float) -> None:
        """Make one look-up, if one is asked for within `seconds`."""
        with suppress(queue.Empty):
            name, arguments, result = self._asked.get(timeout=seconds)
            if result.set_running_or_notify_cancel():
                result.set_result(self._look_up(name, arguments))

    async def _ask(self, name: str, arguments: Any, client: str) -> Result:
        result: Future[Result] = Future()
        self._asked.put((name, arguments, result))
        return await asyncio.wrap_future(result)

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._admits(dict(scope["headers"]).get(b"authorization", b"")):
            await self._app(scope, receive, send)
        else:
            await Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})(scope, receive, send)

    def _admits(self, header: bytes) -> bool:
        is_ours = hmac.compare_digest(header, self.headers["Authorization"].encode())
        return is_ours and time.monotonic() < self.expires
