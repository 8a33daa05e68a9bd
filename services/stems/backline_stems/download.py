"""Fetches one file over HTTP, whole and checked or not at all."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx

from backline_service.workspace import atomic_write

# Short enough that a cancelled download's thread soon ends.
PATIENCE_S = 30
MAX_BYTES = 4 * 2**30


class DownloadFailed(Exception):
    """Its text says why, to follow the server's name."""


def download(url: str, path: Path, sha256: str | None, on_bytes: Callable[[int], None]) -> None:
    digest, received = hashlib.sha256(), 0
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=PATIENCE_S) as response:
            if response.status_code != httpx.codes.OK:
                raise DownloadFailed(f"answered {response.status_code}")
            # With no hash to fail, a hotel's sign-in page would be kept for good.
            if not sha256 and "html" in response.headers.get("content-type", ""):
                raise DownloadFailed("sent a web page instead")
            with atomic_write(path) as scratch, scratch.open("wb") as file:
                for piece in response.iter_bytes(2**20):
                    digest.update(piece)
                    received += file.write(piece)
                    on_bytes(received)
                    if received > MAX_BYTES:
                        raise DownloadFailed("sent more than 4 GiB")
                if sha256 and digest.hexdigest() != sha256:
                    raise DownloadFailed("sent a file with the wrong SHA-256")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DownloadFailed(f"could not be reached or broke off ({error})") from error
