"""Who is calling, as far as it changes what they are offered."""

from collections.abc import Callable
from dataclasses import dataclass

from backline_gateway.catalog import ListedTool
from backline_service.profiles import Profile


@dataclass(frozen=True)
class Caller:
    profile: Profile
    # Gives the URL by which this caller can fetch a path, or None if there is none.
    link_to: Callable[[str], str | None]
    read_only: bool = False
    # The most characters in a reply. 0 is no limit.
    reply_limit: int = 0

    def may_use(self, tool: ListedTool) -> bool:
        return tool.is_in(self.profile) and (tool.spec.read_only or not self.read_only)
