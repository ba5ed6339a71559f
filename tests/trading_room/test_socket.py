import asyncio
import json

from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from channels.layers import get_channel_layer

from trading_room.socket import RoomConsumer


def test_an_open_page_outlives_the_layers_group_expiry(db, monkeypatch):
    layer = get_channel_layer()
    monkeypatch.setattr(layer, "group_expiry", 0.24)

    @async_to_sync
    async def heard_a_day_later():
        page = ApplicationCommunicator(RoomConsumer.as_asgi(), {"type": "websocket"})
        await page.send_input({"type": "websocket.connect"})
        await page.receive_output(30)
        layer.groups["room"].clear()  # what the expiry does
        async with asyncio.timeout(30):
            while not layer.groups.get("room"):
                await asyncio.sleep(0.01)
        layer.group_expiry = 3600
        await layer.group_send("room", {"type": "room.changed", "topics": ["cards"]})
        heard = await page.receive_output(30)
        await page.send_input({"type": "websocket.disconnect", "code": 1000})
        await page.wait(30)
        return json.loads(heard["text"])

    assert heard_a_day_later() == {"topics": ["cards"]}
