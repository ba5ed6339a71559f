import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "trading_room.settings")
pages: Any = get_asgi_application()

from trading_room.access.connections import owner_sockets_only, within_size_limit  # noqa: E402
from trading_room.socket import websocket_urlpatterns  # noqa: E402

if settings.DATABASES["default"]["ENGINE"].endswith("postgresql"):
    from trading_room.running.pool import reads_in_turn

    pages = reads_in_turn(pages)

application = ProtocolTypeRouter(
    {"http": within_size_limit(pages), "websocket": owner_sockets_only(URLRouter(websocket_urlpatterns))}
)
