"""The folder that holds one installation's data."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path


def prepare_home(*, demo: bool) -> Path:
    """Create the folder, readable by its owner alone. The demo has its own inside it."""
    chosen = os.environ.get("TRADING_ROOM_HOME")
    home = Path(chosen).expanduser().resolve() if chosen else user_data_path("trading-room", appauthor=False)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if demo:
        home /= "demo"
        home.mkdir(mode=0o700, exist_ok=True)
    return home


def signing_key(home: Path) -> str:
    """The key that signs sessions and sign-in links, made on first use."""
    path = home / "signing.key"
    if not path.exists():
        # Linked into place whole, so processes starting together agree on one key.
        draft = home / f"signing.{secrets.token_hex(8)}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(48))
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text().strip()
