from tests.isolation import isolate

SCRATCH = isolate()

from trading_room.settings import *  # noqa: E402, F403
from trading_room.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Static files are looked up on request, not listed again for every test client.
SERVESTATIC_AUTOREFRESH = True

database = DATABASES["default"]
if database["ENGINE"].endswith("sqlite3"):
    # A file, so that threads and live servers share it; never synced, since no test cuts the power.
    database["TEST"] = {"NAME": str(SCRATCH / "test.sqlite3")}
    database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
