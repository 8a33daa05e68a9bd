"""What the worker's RPCs share."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from backline_opendaw.project.edit import Edit
from backline_opendaw.project.library import Library
from backline_opendaw.project.studio import Studio
from backline_service.handlers import Context
from backline_service.jobs import Jobs


class NamesProject(Protocol):
    project: str


Request = TypeVar("Request", bound=NamesProject)
Response = TypeVar("Response")

# By name, the tools that run wholly inside an `Edit`, and so can share one.
EDIT_TOOLS: dict[str, Callable[[Edit, Any], Awaitable[Any]]] = {}


class ToolSet:
    """The RPCs of one gRPC service."""

    def __init__(self, studio: Studio, library: Library, jobs: Jobs) -> None:
        self.studio = studio
        self.library = library
        self.jobs = jobs


def in_an_edit(
    tool: Callable[[Edit, Request], Awaitable[Response]], *, creates_project: bool = False
) -> Callable[[ToolSet, Request, Context], Awaitable[Response]]:
    """With `creates_project`, the first call in an empty workspace needs no daw_project."""
    EDIT_TOOLS[tool.__name__] = tool

    async def rpc(tools: ToolSet, request: Request, context: Context) -> Response:
        project = await tools.library.choose(request.project, create=creates_project)
        async with project.edit(tool.__name__) as edit:
            return await tool(edit, request)

    return rpc
