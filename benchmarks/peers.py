"""Other MCP servers to measure beside the gateway. As a program, it is one of them."""

import os
import socket
import subprocess
import sys
import time
import venv
from contextlib import contextmanager
from pathlib import Path

# Each has an environment of its own, because they need different versions of the SDK.
MCP_PROXY = "mcp-proxy==0.13.0"
FASTMCP = "fastmcp==4.2.10"
QUIET = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}


def installed(requirement):
    """The folder of that environment's programs."""
    folder = Path(sys.prefix, "share", "backline-peers", requirement.replace("==", "-"))
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run(
            [folder / "bin/pip", "install", "-q", requirement], check=True, capture_output=True
        )
        (folder / "installed").touch()
    return folder / "bin"


@contextmanager
def serving(name):
    """Yields the port, once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    child = [sys.executable, "-P", __file__, "stdio"]
    if name == "direct":
        command = [sys.executable, "-P", __file__, "direct", port]
    elif name == "mcp-proxy":
        command = [
            installed(MCP_PROXY) / "mcp-proxy",
            "--log-level",
            "ERROR",
            "--port",
            port,
            "--",
            *child,
        ]
    else:
        command = [installed(FASTMCP) / "python", "-P", __file__, "fastmcp", port, *child]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | QUIET, **silent) as process:
        try:
            while not _listens(int(port)):
                assert process.poll() is None, f"{name} did not start"
                time.sleep(0.1)
            yield int(port)
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def echo_server():
    from mcp.server import MCPServer

    server = MCPServer("echo", log_level="ERROR")

    @server.tool()
    async def fog_echo(density: float) -> dict[str, float]:
        return {"density": density}

    return server


async def fastmcp_proxy(port, command):
    """With one shared upstream client, its fastest form."""
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport
    from fastmcp.server import create_proxy

    async with Client(StdioTransport(command[0], command[1:])) as upstream:
        await create_proxy(upstream).run_http_async(host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["stdio"]:
            echo_server().run()
        case ["direct", port]:
            echo_server().run("streamable-http", port=int(port))
        case ["fastmcp", port, *command]:
            import asyncio

            asyncio.run(fastmcp_proxy(int(port), command))
