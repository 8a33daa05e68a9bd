import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(scope="session")
def shrunken_weights(tmp_path_factory):
    import torch

    from tests.stems import shrunken

    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("shrunken")
    shrunken.write_all(folder)
    return folder


class _Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.asked.append(self.path)


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A loopback server of `mirror.folder`, which keeps the paths that it was `asked` for."""
    folder = tmp_path_factory.mktemp("mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.folder, server.asked = folder, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
