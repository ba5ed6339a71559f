from trading_room.discovery import modules_in

urlpatterns = [
    pattern for page in modules_in("trading_room.pages") for pattern in getattr(page, "urlpatterns", [])
]

handler400 = "trading_room.access.errors.bad_request"
handler403 = "trading_room.access.errors.forbidden"
handler404 = "trading_room.access.errors.not_found"
handler500 = "trading_room.access.errors.server_error"
