from trading_room.pages import (
    accounts,
    agents,
    backups,
    blocks,
    book,
    broker,
    cards,
    chat,
    demo,
    frame,
    health,
    home,
    imports,
    lab,
    manager,
    performance,
    scout,
    settings,
    setup,
    sign_in,
    status,
    stocks,
    telegram,
)

PAGES = (
    home,
    frame,
    cards,
    chat,
    book,
    imports,
    blocks,
    stocks,
    scout,
    manager,
    agents,
    performance,
    lab,
    settings,
    status,
    accounts,
    broker,
    telegram,
    backups,
    setup,
    sign_in,
    demo,
    health,
)

urlpatterns = [pattern for page in PAGES for pattern in page.urlpatterns]

handler400 = "trading_room.access.errors.bad_request"
handler403 = "trading_room.access.errors.forbidden"
handler404 = "trading_room.access.errors.not_found"
handler500 = "trading_room.access.errors.server_error"
