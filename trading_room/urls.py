from trading_room.discovery import modules_in

urlpatterns = [
    pattern for page in modules_in("trading_room.pages") for pattern in getattr(page, "urlpatterns", [])
]
