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
    # May call only the tools that run a show, and read no file.
    on_stage: bool = False
    # Shows pages to a person, and so is offered the hidden tools that they call.
    has_views: bool = False
    # One of the rack's own pages. They poll, so their reads are not recorded.
    is_page: bool = False

    def may_use(self, tool: ListedTool) -> bool:
        options = tool.spec.options
        if (options.hidden and not self.has_views) or (self.on_stage and not options.stage):
            return False
        return tool.is_in(self.profile) and (tool.spec.read_only or not self.read_only)
