"""Expiring URLs that open one workspace file without the token."""

import hmac
import time
from urllib.parse import quote

FILES_PATH = "/files/"
# Expiry is rounded up to this, so that a file keeps its URL for a while and can be cached.
EXPIRY_STEP_S = 60


class FileLinks:
    """Signed with the token, so changing the token ends every link."""

    def __init__(self, token: str | None, lifetime_s: int) -> None:
        self._key = hmac.digest(token.encode(), b"file links", "sha256") if token else None
        self._lifetime_s = lifetime_s

    def url(self, base: str, path: str) -> str | None:
        """None for a file in an allowed folder, which is never served."""
        if path.startswith("/"):
            return None
        url = f"{base}{FILES_PATH}{quote(path)}"
        if self._key is None:
            return url
        step = min(EXPIRY_STEP_S, self._lifetime_s)
        expires = str((int(time.time()) + self._lifetime_s) // step * step + step)
        return f"{url}?expires={expires}&signature={self._signature(path, expires)}"

    def opens(self, path: str, expires: str, signature: str) -> bool:
        genuine = hmac.compare_digest(signature.encode(), self._signature(path, expires).encode())
        return genuine and int(expires) > time.time()

    def _signature(self, path: str, expires: str) -> str:
        assert self._key is not None
        return hmac.digest(self._key, repr((path, expires)).encode(), "sha256").hex()[:32]
