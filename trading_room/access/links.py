"""The printed link. Whoever can read the terminal owns the machine, so it signs in without a password."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.signing import BadSignature, TimestampSigner
from django.urls import reverse

OWNER = "owner"
LIFETIME = timedelta(hours=1)


def the_owner() -> User:
    return User.objects.get_or_create(username=OWNER, defaults={"password": make_password(None)})[0]


def sign_in_link(port: int) -> str:
    address = settings.PUBLIC_URL or f"http://127.0.0.1:{port}"
    token = _signer(the_owner()).sign(OWNER)
    return f"{address}{reverse('sign_in')}?token={token}"


def owner_of(token: str) -> User | None:
    owner = the_owner()
    try:
        _signer(owner).unsign(token, max_age=None if settings.DEMO else LIFETIME)
    except BadSignature:
        return None
    return owner


def _signer(owner: User) -> TimestampSigner:
    # Salted with the password's hash: setting a password ends every earlier link.
    return TimestampSigner(salt=f"sign-in {owner.password}")
