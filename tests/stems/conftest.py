import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from backline_opendaw.engine.programs import find_chromiums
from backline_opendaw.engine.settings import EngineSettings
from tests.stems.real_music import spleeter_variables
from tests.support.rack import running_rack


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


@contextmanager
def _serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.folder, server.asked = folder, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """A loopback server of `mirror.folder`, which keeps the paths that it was `asked` for."""
    with _serving(tmp_path_factory.mktemp("mirror")) as server:
        yield server


@pytest.fixture(scope="package")
def rack(tmp_path_factory, shrunken_weights):
    """Its `mirror` has every shrunken network, and its folder of `weights` only their hashes."""
    from tests.stems import shrunken

    folder = tmp_path_factory.mktemp("stems")
    weights = folder / "weights"
    weights.mkdir()
    (weights / "SHA256SUMS").write_text(shrunken.sums_of(shrunken_weights))
    # The rack has a cache of its own, and set-up left the DAW's page and browser in the usual one.
    engine = EngineSettings()
    (folder / "cache/backline").mkdir(parents=True)
    (folder / "cache/backline/opendaw").symlink_to(engine.cache)
    with _serving(shrunken_weights) as mirror:
        variables = spleeter_variables(folder / "cache") | {
            "BACKLINE_CHROMIUM": find_chromiums(engine)[0],
            "BACKLINE_STEMS_WEIGHTS": weights,
            "BACKLINE_STEMS_MIRROR": mirror.url,
            "BACKLINE_STEMS_BATCH": 2,
        }
        with running_rack(folder / "workspace", services="stems,opendaw", env=variables) as rack:
            rack.mirror, rack.weights = mirror, weights
            yield rack
