"""One access token for every process: KIS issues one a minute, and each one alerts the owner's phone.

The token is kept with the other secrets, so it is left out of backups and redacted from errors.
"""

import hashlib
import time
from datetime import datetime

from installation import secrets
from installation.clock import KST
from market.kis import wire
from market.kis.errors import ADVICE, KisError, NotSent
from market.kis.keys import Keys, secret_name
from market.kis.notes import Note

ASKING_GAP_SECONDS = 62  # asking sooner than a minute restarts KIS's wait
RENEW_EARLY_SECONDS = 600


def current(keys: Keys, timeout: float, *, spoiled: str = "") -> str:
    """A usable token. `spoiled` is one that KIS has just turned down."""
    name = secret_name(keys.mode, "TOKEN")
    note = Note(f"token-{keys.fingerprint}")
    with note.locked() as known:
        token, now = secrets.get(name), time.time()
        is_ours = known.get("digest") == _digest(token)
        if is_ours and token != spoiled and now < known["expires_at"] - RENEW_EARLY_SECONDS:
            return token
        if 0 <= (waited := now - known.get("asked_at", 0)) < ASKING_GAP_SECONDS:
            cause = known.get("failure", ADVICE["EGW00133"])
            raise NotSent(f"{cause}. {ASKING_GAP_SECONDS - int(waited)}초 뒤에 다시 시도할 수 있습니다")
        note.write(asked_at=now)
        try:
            token, expires_at = _issue(keys, timeout)
        except KisError as error:
            note.write(asked_at=now, failure=str(error))
            raise NotSent(str(error)) from None
        secrets.put(name, token)
        note.write(asked_at=now, expires_at=expires_at, digest=_digest(token))
        return token


def _digest(token: str) -> str:
    """Tells this key's token from one that another key of the same mode stored since."""
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def _issue(keys: Keys, timeout: float) -> tuple[str, float]:
    request = {"grant_type": "client_credentials", "appkey": keys.app_key, "appsecret": keys.app_secret}
    reply = wire.exchange(keys, "POST", "/oauth2/tokenP", timeout, json=request)
    try:
        # Asked again within six hours KIS returns the old token, so go by the date, not `expires_in`.
        expires = datetime.fromisoformat(reply.body["access_token_token_expired"]).replace(tzinfo=KST)
        if token := reply.body["access_token"].strip():
            return token, expires.timestamp()
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    cause = ADVICE.get(reply.code) or reply.message or "접근 토큰을 받지 못했습니다"
    raise NotSent(f"{cause} ({reply.code or f'HTTP {reply.status}'})")
