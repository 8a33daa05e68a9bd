"""The SDK's real MCP client, behind plain blocking calls."""

import json
from contextlib import ExitStack, contextmanager
from functools import partial

from anyio import BrokenResourceError, ClosedResourceError
from anyio.from_thread import start_blocking_portal
from mcp import Client

from backline_service.jobs import UNFINISHED_STATES


class Agent:
    def __init__(self, portal, client):
        self._portal = portal
        self.client = client

    def tools(self):
        listed = self._portal.call(partial(self.client.list_tools, cache_mode="bypass"))
        return {tool.name: tool for tool in listed.tools}

    def ask(self, method, *arguments):
        """Any other request of the SDK's client, such as `read_resource`."""
        return self._portal.call(getattr(self.client, method), *arguments)

    def begin(self, tool, /, on_progress=None, **arguments):
        """Start a call and return its future. Cancelling the future cancels the call."""

        async def report(progress, total, message):
            on_progress(progress, message)

        callback = report if on_progress else None
        call = partial(self.client.call_tool, tool, arguments, progress_callback=callback)
        return self._portal.start_task_soon(call)

    def result(self, tool, /, **arguments):
        """The whole MCP result, whether it is an error or not."""
        result = self.begin(tool, **arguments).result()
        assert json.loads(result.content[0].text) == result.structured_content
        return result

    def call(self, tool, /, **arguments):
        """The content of a call that must succeed."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def finished(self, tool, /, **arguments):
        """The same, after any job that it began, however long a busy machine takes over it."""
        content = self.call(tool, **arguments)
        while content.get("job", {}).get("state") in UNFINISHED_STATES:
            content = self.call("rack_job", action="wait", id=content["job"]["id"])
        return content

    def error(self, tool, /, **arguments):
        """The `error` of a call that must fail: code, message, outcome, nearest."""
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.structured_content["error"]


@contextmanager
def agent_for(server, **options):
    """`server` is a URL or StdioServerParameters, and `options` go to the SDK's client."""
    client = Client(server, read_timeout_seconds=120, validate_tool_results=False, **options)
    with start_blocking_portal() as portal, ExitStack() as connection:
        connection.enter_context(portal.wrap_async_context_manager(client))
        yield Agent(portal, client)
        try:
            connection.close()
        except* (BrokenResourceError, ClosedResourceError):
            pass  # The SDK's client trips on a cancelled call's answer that arrives as it closes.
