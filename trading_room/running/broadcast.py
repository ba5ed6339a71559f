"""Carries "this changed" from any thread or process to the open pages."""

import asyncio
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import InMemoryChannelLayer, get_channel_layer

GROUP = "room"


class LocalLayer(InMemoryChannelLayer):
    """The stock layer does not wake the server's loop when another thread sends."""

    loop: asyncio.AbstractEventLoop | None = None

    async def new_channel(self, prefix: str = "specific.") -> str:
        self.loop = asyncio.get_running_loop()
        return await super().new_channel(prefix)

    def group_send_from_thread(self, group: str, message: dict[str, Any]) -> None:
        if self.loop and self.loop.is_running():
            asyncio.run_coroutine_threadsafe(self.group_send(group, message), self.loop)


def tell_open_pages(topics: tuple[str, ...]) -> None:
    layer = get_channel_layer()
    send = layer.group_send_from_thread if isinstance(layer, LocalLayer) else async_to_sync(layer.group_send)
    send(GROUP, {"type": "room.changed", "topics": list(topics)})
