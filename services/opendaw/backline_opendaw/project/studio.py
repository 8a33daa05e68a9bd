"""What every project shares: the engine, the samples and the workspace."""

from backline_opendaw.devices.catalog import Catalog
from backline_opendaw.engine.bridge import HeadlessDawBridge
from backline_opendaw.engine.samples import SampleStore
from backline_service.workspace import Workspace


class Studio:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.samples = SampleStore(workspace)
        self.bridge = HeadlessDawBridge(self.samples)
        self._catalog: Catalog | None = None

    async def catalog(self) -> Catalog:
        if self._catalog is None:
            await self.bridge.start()
            self._catalog = Catalog(await self.bridge.call("describeDevices"))
        return self._catalog
