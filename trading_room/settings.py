"""Django settings. Everything an owner may change comes from the environment: see docs/operations.md."""

from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from trading_room.home import prepare_home, signing_key

env = environ.Env()

SITE = Path(__file__).resolve().parent
# templates/ and static/ stand beside the package in a clone, and inside it in a wheel.
ASSETS = SITE if (SITE / "templates").is_dir() else SITE.parent
DEMO: bool = env.bool("TRADING_ROOM_DEMO", default=False)
HOME: Path = prepare_home(demo=DEMO)

DEBUG = False
SECRET_KEY = env.str("TRADING_ROOM_SECRET_KEY", default="") or signing_key(HOME)

INSTALLED_APPS = [
    "trading_room",
    "trading_room.lab",
    "agents",
    "agents.llm",
    "agents.manager",
    "agents.reports",
    "agents.scout",
    "agents.strategy",
    "approvals",
    "approvals.telegram",
    "ledger",
    "ledger.brokers",
    "ledger.performance",
    "market",
    "market.sources",
    "installation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "trading_room.access.gate.OwnerOnlyMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "trading_room.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["trading_room.templatetags.formats"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "trading_room.pages.frame.context",
            ],
        },
    }
]
FORM_RENDERER = "trading_room.pages.widgets.Renderer"

LANGUAGE_CODE = "ko"
TIME_ZONE = "Asia/Seoul"
USE_TZ = True

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True

# The demo never touches the owner's real database, whatever the environment says.
DATABASE_URL = "" if DEMO else env.str("DATABASE_URL", default="")
REDIS_URL = "" if DEMO else env.str("REDIS_URL", default="")
if (DATABASE_URL.startswith("postgres") or REDIS_URL) and not all(
    map(find_spec, ("psycopg", "psycopg_pool", "redis"))
):
    raise ImproperlyConfigured("서버 모드용 패키지가 없습니다: pip install '.[server]'")

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "trading-room.sqlite3"}
}
if not DATABASES["default"].get("ENGINE", "").endswith(("sqlite3", "postgresql")):
    raise ImproperlyConfigured("DATABASE_URL은 postgres://사용자:비밀번호@호스트/이름 꼴이어야 합니다.")
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # Writers queue at BEGIN instead of failing halfway through.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "cached_statements": 512,  # a scan has more distinct ones than the default keeps
        # Without recursive triggers, INSERT OR REPLACE gets past the append-only ones.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA recursive_triggers=ON; "
        # A demo starts from nothing every time, so it need not wait for the disk.
        + f"PRAGMA synchronous={'OFF' if DEMO else 'FULL'}",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)

CHANNEL_LAYERS: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "trading_room.running.broadcast.LocalLayer", "CONFIG": {"capacity": 5000}}
}
if REDIS_URL:
    # The socket timeout must outlast the layer's 5-second blocking read, or idle pages are dropped.
    redis_host = {"address": REDIS_URL, "socket_timeout": 15, "socket_connect_timeout": 3}
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        "CONFIG": {"hosts": [redis_host], "capacity": 5000},
    }

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign_in"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = ["username", "ip_address"]
AXES_LOCKOUT_TEMPLATE = "access/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

# Browsers share cookies between ports, so the demo's must not replace the real room's.
SESSION_COOKIE_NAME = "demo_session" if DEMO else "room_session"
SESSION_COOKIE_AGE = int(timedelta(days=30).total_seconds())
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "trading_room.access.errors.stale_form"
LARGEST_REQUEST = 100 * 1024 * 1024

# The address the owner's phone uses. Without one, only this machine's own names are answered.
PUBLIC_URL = "" if DEMO else env.str("TRADING_ROOM_PUBLIC_URL", default="").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    public = urlsplit(PUBLIC_URL)
    if public.scheme not in ("http", "https") or not public.hostname or public.path:
        raise ImproperlyConfigured("TRADING_ROOM_PUBLIC_URL은 https://room.example.com 꼴이어야 합니다.")
    ALLOWED_HOSTS.append(public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if public.scheme == "https":
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_SSL_HOST = public.netloc
        SECURE_REDIRECT_EXEMPT = [r"^health/$"]
        SECURE_HSTS_SECONDS = int(timedelta(days=365).total_seconds())
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
else:
    # These four ask for HTTPS, which a site answering only on loopback does not have.
    SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W008", "security.W012", "security.W016"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF],
        "font-src": [SELF],
        "connect-src": [SELF],
        "manifest-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacted": {"()": "trading_room.running.logs.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted"}},
    "root": {"handlers": ["stderr"], "level": env.str("TRADING_ROOM_LOG_LEVEL", default="WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
