"""A gateway in this process, to be given a resolver, and a client's site on loopback."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from backline_gateway.dispatch import open_dispatcher
from backline_gateway.http_server import listen, serve_http
from backline_gateway.oauth.documents import DocumentFetcher
from backline_gateway.settings import GatewaySettings

HERE = ip_address("127.0.0.1")


class Site(ThreadingHTTPServer):
    """Serves `pages` over TLS as client.test, and notes each connection and request."""

    def __init__(self, folder):
        super().__init__((str(HERE), 0), SitePage)
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=c"
        more = "-addext subjectAltName=DNS:client.test -keyout key.pem -out cert.pem"
        subprocess.run(f"{command} {more}".split(), cwd=folder, check=True, capture_output=True)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        self.trust = ssl.create_default_context(cafile=folder / "cert.pem")
        self.base = f"https://client.test:{self.server_port}"
        self.pages, self.requested, self.connections = {}, [], 0
        self.closing = threading.Event()

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        return self._tls.wrap_socket(connection, server_side=True), address

    def publish(self, path, **metadata):
        """Gives the client's id."""
        document = {"client_id": self.base + path, "client_name": "Hosted Chat", **metadata}
        self.pages[path] = 200, {}, json.dumps(document).encode()
        return self.base + path

    async def resolve(self, host):
        return [HERE]

    def fetcher(self, **changes):
        """For which this site, and nothing else, counts as public."""
        settings = {"resolve": self.resolve, "may_reach": HERE.__eq__, "trust": self.trust}
        return DocumentFetcher(**settings | changes)


class SitePage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        if self.path == "/stalls":
            self.server.closing.wait()
            return
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def start_gateway(site, tmp_path):
    """A context manager that gives an HTTP client with no token. The rack's is `owner`."""

    @contextmanager
    def start(**more):
        settings = GatewaySettings(workspace=tmp_path, port=0, token="owner", backends={}, **more)

        async def serve(listener):
            async with open_dispatcher(settings) as dispatcher:
                await serve_http(dispatcher, settings, listener, site.fetcher())

        with listen(settings) as listener, start_blocking_portal() as portal:
            base = f"http://127.0.0.1:{listener.getsockname()[1]}"
            serving = portal.start_task_soon(serve, listener.dup())
            with httpx.Client(base_url=base, trust_env=False, timeout=60) as http:
                try:
                    yield http
                finally:
                    serving.cancel()

    return start


@pytest.fixture
def gateway(start_gateway):
    with start_gateway() as http:
        yield http
