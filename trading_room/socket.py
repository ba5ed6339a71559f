"""The one WebSocket. It tells open pages which topics changed, and accepts nothing from them."""

import asyncio
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.urls import path

RENEWALS_PER_EXPIRY = 24


class RoomConsumer(AsyncJsonWebsocketConsumer):
    groups = ["room"]

    renewal: "asyncio.Task[None] | None" = None

    async def connect(self) -> None:
        await self.accept()
        self.renewal = asyncio.create_task(self._stay_in_groups())

    async def disconnect(self, code: int) -> None:
        if self.renewal:
            self.renewal.cancel()

    async def _stay_in_groups(self) -> None:
        """The layer forgets a member after `group_expiry`, though its socket is still open."""
        try:
            while True:
                await asyncio.sleep(self.channel_layer.group_expiry / RENEWALS_PER_EXPIRY)
                for group in self.groups:
                    await self.channel_layer.group_add(group, self.channel_name)
        except Exception:
            await self.close()  # the page reconnects, and catches up

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        await self.close()

    async def room_changed(self, event: dict[str, Any]) -> None:
        await self.send_json({"topics": event["topics"]})


websocket_urlpatterns = [path("ws/", RoomConsumer.as_asgi())]
