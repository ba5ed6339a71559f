"""The one WebSocket. It tells open pages which topics changed, and accepts nothing from them."""

from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.urls import path


class RoomConsumer(AsyncJsonWebsocketConsumer):
    groups = ["room"]

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        await self.close()

    async def room_changed(self, event: dict[str, Any]) -> None:
        await self.send_json({"topics": event["topics"]})


websocket_urlpatterns = [path("ws/", RoomConsumer.as_asgi())]
