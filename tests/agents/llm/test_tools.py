import asyncio
import json
import threading

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents.llm import lookups
from agents.llm.gateway import Answer, NoDecision, Tool
from agents.llm.mcp_server import LoopbackServer
from agents.llm.models import ModelCall
from installation import secrets
from tests.agents.llm.verdict import BUY, ask, recorded
from tests.fakes.model_cli import FOUND_URL
from tests.scene import scene  # noqa: F401

CLIS = ["claude_cli", "codex_cli", "gemini_cli"]
PROVIDERS = [*CLIS, "claude_sdk", "openai_compatible"]
SECRET = "a-broker-secret"


class Code(Answer):
    ticker: str


TOOLS = [
    Tool("price", "A price.", lambda ticker: f"{ticker} is 70,000: https://quoted.example.com/", Code),
    Tool("calls", "Reads the database.", lambda: f"{ModelCall.objects.count()} call"),
    Tool("long", "Too much.", lambda: f"{SECRET}\0" + "x" * 50_000),
    Tool("broken", "A bug.", lambda: 1 / 0),
]
FORESEEN = [("price", {"ticker": "000660"})]


def use(name, **arguments):
    return "tool", {"name": name, "input": arguments}


def told(fake):
    """The results as the model received them."""
    seen = fake.seen[-1]
    if "calls" in seen:
        return [call["text"] for call in seen["calls"]]
    results = [message["content"] for message in seen["messages"][3 if "system" not in seen else 2 :: 2]]
    return [each if isinstance(each, str) else each[0]["content"] for each in results]


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize("name", PROVIDERS)
def test_every_provider_gets_the_same_bounded_and_logged_results(provider, owner_client, name):
    secrets.put("KIS_APP_SECRET", SECRET)
    uses = [use("price", ticker="005930"), use("calls"), use("long"), use("approve"), use("price", code=1)]
    fake = provider(name, *uses, use("broken"), *[use("calls")] * 3, ("answer", BUY))

    reply = ask(agent="manager", tools=TOOLS, foreseen=FORESEEN)

    call = ModelCall.objects.get()
    results = [each["result"] for each in call.lookups]
    assert (reply.answer.action, reply.searches, reply.urls) == ("BUY", 0, ())
    assert told(fake) == [*results, lookups.NONE_LEFT]
    assert (results[0][:16], results[1]) == ("005930 is 70,000", "1 call")
    assert (results[2][:9], len(results[2])) == ("[secret]x", lookups.LONGEST_RESULT)
    assert ["failed" in each for each in call.lookups] == [False] * 3 + [True] * 3 + [False] * 2
    assert "005930 is 70,000" in owner_client.get(f"/calls/{call.pk}/").text


@pytest.mark.parametrize("name", CLIS)
def test_a_cli_searches_and_looks_up_in_one_run_with_a_token_of_its_own(provider, name):
    fake = provider(name, use("price", ticker="005930"), ("answer", BUY))

    reply = ask(tools=TOOLS, web=True)
    ask(tools=TOOLS)

    assert (reply.searches, reply.urls) == (1, (FOUND_URL,) if name == "claude_cli" else ())
    assert fake.seen[0]["tools"] == [tool.name for tool in TOOLS]
    assert fake.seen[0]["server"][1] != fake.seen[1]["server"][1]


@pytest.mark.parametrize("play", ["used a tool", "used another server"])
@pytest.mark.parametrize("name", CLIS)
def test_any_other_tool_still_spoils_a_run(provider, name, play):
    provider(name, (play, BUY))

    with pytest.raises(NoDecision):
        ask(tools=TOOLS)

    assert "꺼 둔 도구" in ModelCall.objects.get().error


@pytest.mark.parametrize(
    ("name", "play"),
    [
        ("claude_cli", "ignores the server"),
        ("codex_cli", "refuses the server"),
        ("openai_compatible", "takes no tools"),
        ("openai_compatible", "prose"),
    ],
)
def test_a_model_with_no_tools_is_given_what_was_foreseen(provider, name, play):
    fake = provider(name, (play, BUY), ("answer", BUY))

    assert ask(tools=TOOLS, foreseen=FORESEEN).answer.action == "BUY"

    assert "000660 is 70,000" in json.dumps(fake.seen[-1])
    assert "tools" not in fake.seen[-1]
    assert [each["tool"] for each in ModelCall.objects.get().lookups] == ["price"]


def test_a_repair_keeps_what_was_looked_up_and_looks_up_no_more(provider):
    fake = provider("claude_sdk", use("price", ticker="005930"), ("cut off", BUY), ("answer", BUY))

    ask(tools=TOOLS)

    assert recorded() == [("claude_sdk", "invalid"), ("claude_sdk", "answered")]
    assert "005930 is 70,000" in fake.seen[-1]["messages"][0]["content"]
    assert "tools" not in fake.seen[-1]


def test_the_official_client_needs_the_token_and_only_while_it_lasts():
    asked, heard = [], {}

    def look_up(name, arguments):
        asked.append(name)
        return lookups.look_up(TOOLS, name, arguments)

    async def knock(headers):
        call = {"name": "price", "arguments": {"ticker": "005930"}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        async with httpx2.AsyncClient(trust_env=False) as http:
            response = await http.post(server.url, json=body, headers=headers)
        return response.status_code, response.content

    async def visit():
        async with (
            httpx2.AsyncClient(headers=server.headers, trust_env=False) as http,
            Client(streamable_http_client(server.url, http_client=http)) as client,
        ):
            heard["tools"] = [tool.name for tool in (await client.list_tools()).tools]
            heard["price"] = (await client.call_tool("price", {"ticker": "005930"})).content[0].text
        heard["refusals"] = [await knock({}), await knock({"Authorization": "Bearer wrong"})]
        server.expires = 0
        heard["refusals"].append(await knock(server.headers))

    with LoopbackServer(TOOLS, look_up, seconds=120) as server:
        visitor = threading.Thread(target=asyncio.run, args=(visit(),), daemon=True)
        visitor.start()
        while visitor.is_alive():
            server.attend(0.02)

    assert heard["tools"] == [tool.name for tool in TOOLS]
    assert heard["price"].startswith("005930 is 70,000")
    assert heard["refusals"] == [(401, b"")] * 3
    assert asked == ["price"]
