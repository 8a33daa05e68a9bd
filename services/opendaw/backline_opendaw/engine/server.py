"""The loopback server that gives the page its files and samples, and takes rendered audio.

Any local user can connect to a loopback port, so every address starts with a secret. The secret
reaches Chromium through its control pipe and is on no command line.
"""

import json
import logging
import re
import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs

import numpy as np

from backline_audio.files import probe
from backline_audio.files.limits import MAX_SAMPLES_IN_MEMORY
from backline_opendaw.engine.patches import PATCH_RATE, store_patch
from backline_opendaw.engine.samples import SampleStore, stamp
from backline_opendaw.engine.soundfonts import SoundfontStore
from backline_service.errors import RackError

logger = logging.getLogger(__name__)

PAGES = ("editing", "render")
PAGE_HTML = '<!doctype html><script type="module" src="{}.js"></script>'
MIN_RATE = 8_000
MAX_POST_BYTES = 256 * 2**20
CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm"}
PRESET = re.compile(r"soundfonts/(?P<font>[\w-]+)/(?P<place>\d{1,5})")
# A worker takes its policy from its own script's response, so every response carries these.
ISOLATION_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The engine compiles WebAssembly and script devices, which takes 'unsafe-eval'.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'unsafe-eval' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}


class PageServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, bundle: Path, samples: SampleStore | None) -> None:
        self.files = {
            file.relative_to(bundle).as_posix(): file.read_bytes()
            for file in bundle.rglob("*")
            if file.is_file()
        } | {f"{page}.html": PAGE_HTML.format(page).encode() for page in PAGES}
        self.bundle_name = bundle.name
        self.samples = samples
        self.soundfonts = SoundfontStore(samples.workspace) if samples else None
        self.secret = secrets.token_urlsafe(24)
        self.inboxes: dict[str, list[bytes]] = {}
        self.outboxes: dict[str, memoryview] = {}
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def page_url(self, page: str) -> str:
        return f"http://{self.address}/{self.secret}/{page}.html"

    @contextmanager
    def inbox(self) -> Iterator[tuple[str, list[bytes]]]:
        """An address that the page may post to while the block runs, and what it has posted."""
        name = f"audio/{secrets.token_hex(16)}"
        self.inboxes[name] = []
        try:
            yield name, self.inboxes[name]
        finally:
            del self.inboxes[name]

    @contextmanager
    def outbox(self, audio: memoryview | None) -> Iterator[str | None]:
        """An address from which the page may fetch the audio while the block runs."""
        if audio is None:
            yield None
            return
        name = f"audio/{secrets.token_hex(16)}"
        self.outboxes[name] = audio
        try:
            yield name
        finally:
            del self.outboxes[name]

    def stamps(self, samples: Iterable[str], soundfonts: Iterable[str]) -> list[tuple[int, ...]]:
        """Changes whenever the page would be given something else for any of these ids."""
        if self.samples is None or self.soundfonts is None:
            return []
        paths = [*map(self.samples.path, samples), *map(self.soundfonts.path, soundfonts)]
        return [stamp(path) for path in paths]

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        # Closing a page drops its connections, often in the middle of a reply.
        logger.debug("A request from the engine's page was cut short", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        name, _, query = self._resource().partition("?")
        sample_id, samples = name.removeprefix("samples/"), self.server.samples
        font_id, fonts = name.removeprefix("soundfonts/"), self.server.soundfonts
        if name in self.server.files:
            kind = {"Content-Type": CONTENT_TYPES.get(Path(name).suffix, "text/plain")}
            self._reply(self.server.files[name], kind | {"Cache-Control": "max-age=86400"})
        elif (audio := self.server.outboxes.get(name)) is not None:
            self._reply(audio, {"Content-Type": "application/octet-stream"})
        elif fonts is not None and fonts.has(font_id):
            self._reply(b"" if self.command == "HEAD" else fonts.path(font_id).read_bytes(), {})
        elif samples and fonts and (preset := PRESET.fullmatch(name)) and fonts.has(preset["font"]):
            self._send_patch(samples, fonts.path(preset["font"]), int(preset["place"]))
        elif samples is None or not samples.has(sample_id):
            self._refuse()
        elif self.command == "HEAD" and samples.is_whole(sample_id):
            self._reply(b"", {"X-Channels": str(probe(samples.path(sample_id)).channels)})
        elif self.command == "HEAD":
            self._reply(b"", {}, HTTPStatus.UNPROCESSABLE_ENTITY)
        else:
            rates = parse_qs(query).get("rate")
            self._send_sample(samples, sample_id, int(rates[0]) if rates else None)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        inbox = self.server.inboxes.get(self._resource())
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_POST_BYTES:
            self._refuse()
        elif self._resource() == "excerpts" and self.server.samples:
            self._send_excerpts(self.server.samples, **json.loads(self.rfile.read(int(length))))
        # One piece at a time, so that nothing in the page can pile up memory here.
        elif inbox == []:
            inbox.append(self.rfile.read(int(length)))
            self._reply(b"", {})
        else:
            self._refuse()

    def log_message(self, format: str, *args: object) -> None:
        """Addresses hold the secret, so none is logged."""

    def _resource(self) -> str:
        """What the address names, or nothing when it lacks the secret."""
        secret, _, name = self.path.removeprefix("/").partition("/")
        return name if secrets.compare_digest(secret.encode(), self.server.secret.encode()) else ""

    def _send_sample(self, samples: SampleStore, sample_id: str, wanted_rate: int | None) -> None:
        """As planar float32, which is how the engine holds it."""
        try:
            is_patch = probe(samples.path(sample_id)).rate == PATCH_RATE
            frames, rate = samples.read(sample_id, None if is_patch else wanted_rate)
        except RackError as error:
            self._reply(error.message.encode(), {}, HTTPStatus.UNPROCESSABLE_ENTITY)
            return
        shape = {"X-Rate": str(rate), "X-Channels": str(frames.shape[1])}
        self._reply(frames.tobytes(order="F"), shape)

    def _send_patch(self, samples: SampleStore, font: Path, place: int) -> None:
        """Stores one preset as a sample, and describes that."""
        try:
            self._reply(json.dumps(asdict(store_patch(samples, font, place, ""))).encode(), {})
        except RackError as error:
            self._reply(error.message.encode(), {}, HTTPStatus.UNPROCESSABLE_ENTITY)

    def _send_excerpts(
        self, samples: SampleStore, rate: int, excerpts: list[tuple[str, int, int]]
    ) -> None:
        """Each is a sample's id, a first frame and a count. They go out in turn, planar."""
        if rate < MIN_RATE or any(min(first, count) < 0 for _, first, count in excerpts):
            self._refuse()
        elif sum(count for *_, count in excerpts) > MAX_SAMPLES_IN_MEMORY:
            reason = b"the loops that start again at one moment are too long to hold"
            self._reply(reason, {}, HTTPStatus.UNPROCESSABLE_ENTITY)
        elif all(samples.has(sample_id) for sample_id, *_ in excerpts):
            planar = [np.ascontiguousarray(samples.excerpt(*each, rate).T) for each in excerpts]
            self._reply([each.data.cast("B") for each in planar], {})
        else:
            self._refuse()

    def _refuse(self) -> None:
        self._reply(b"", {"Connection": "close"}, HTTPStatus.NOT_FOUND)

    def _reply(
        self,
        body: bytes | memoryview | list[memoryview],
        headers: Mapping[str, str],
        status: HTTPStatus = HTTPStatus.OK,
    ) -> None:
        pieces = body if isinstance(body, list) else [body]
        self.send_response(status)
        for name, value in {**ISOLATION_HEADERS, "Cache-Control": "no-store", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(sum(map(len, pieces))))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.writelines(pieces)
