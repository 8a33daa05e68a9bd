"""How the rack's own pages call tools: through the dispatcher, as an agent does."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from starlette.responses import JSONResponse, Response

from backline_gateway.access import TOOLS_PATH, Access
from backline_gateway.dispatch import Dispatcher
from backline_service.profiles import Profile


def tool_routes(dispatcher: Dispatcher, access: Access) -> APIRouter:
    routes = APIRouter()

    @routes.post(TOOLS_PATH + "{name}")
    async def call(
        name: str, arguments: Annotated[dict[str, Any], Body()], request: Request
    ) -> Response:
        """The tool's structured content, with the status 422 if that has an `error`."""
        caller = replace(access.caller(request, Profile.ALL), has_views=True, is_page=True)
        result = await dispatcher.call(caller, name, arguments)
        return JSONResponse(result.structured_content, 422 if result.is_error else 200)

    return routes
