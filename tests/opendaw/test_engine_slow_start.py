"""A first page load that times out must not spoil the calls after it."""

import pytest

from backline_opendaw.engine.page import EnginePage
from backline_service.errors import Unavailable
from tests.opendaw.engine_studio import open_studio

pytestmark = pytest.mark.slow


@pytest.mark.anyio
async def test_the_call_after_a_page_load_that_timed_out_starts_afresh(tmp_path, monkeypatch):
    load = EnginePage.load
    async with open_studio(tmp_path) as studio:
        with monkeypatch.context() as patch, pytest.raises(Unavailable, match="did not load"):
            patch.setattr(EnginePage, "load", lambda page, url, _: load(page, url, 0.001))
            await studio.bridge.call("createProject")
        assert await studio.bridge.call("createProject")
