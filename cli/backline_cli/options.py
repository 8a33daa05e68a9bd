"""The options that every command takes, before or after its name.

Each is also a `BACKLINE_*` variable, which is how it reaches the processes that a command starts.
"""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from backline_service.addresses import DEFAULT_HOST, DEFAULT_PORT, parse_reply_limit
from backline_service.errors import RackError
from backline_service.profiles import Profile
from backline_service.rack_state import stored_token
from backline_service.workspace import DEFAULT_WORKSPACE, Workspace


def _option(name: str, purpose: str, **more: Any) -> Any:
    variable = f"BACKLINE_{name.upper().replace('-', '_')}"
    more.setdefault("show_default", False)
    return typer.Option(f"--{name}", envvar=variable, help=purpose, rich_help_panel="Rack", **more)


def _reply_limit(text: str) -> int:
    try:
        return parse_reply_limit(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


@dataclass(frozen=True)
class Options:
    workspace: Annotated[
        Path | None,
        _option(
            "workspace",
            "The folder for projects, audio and state.",
            show_default=str(DEFAULT_WORKSPACE),
            file_okay=False,
        ),
    ] = None
    tree: Annotated[Path | None, _option("tree", "The repository to answer about.")] = None
    allow: Annotated[
        list[Path] | None, _option("allow", "Another folder that tools may read. Repeatable.")
    ] = None
    simulate: Annotated[
        bool, _option("simulate", "Simulate every device that has no setting of its own.")
    ] = False
    profile: Annotated[
        Profile | None, _option("profile", "The tools to offer.", show_default="all")
    ] = None
    host: Annotated[
        str | None, _option("host", "The address to listen on.", show_default=DEFAULT_HOST)
    ] = None
    port: Annotated[
        int | None,
        _option("port", "0 takes a free one.", show_default=str(DEFAULT_PORT), min=0, max=65535),
    ] = None
    token: Annotated[str | None, _option("token", "Use this token, not the stored one.")] = None
    no_auth: Annotated[bool, _option("no-auth", "Ask for no token. Loopback only.")] = False
    services: Annotated[
        str | None, _option("services", "The services to start: NAME,NAME or `none`.")
    ] = None
    backends: Annotated[
        str | None, _option("backends", "Backends that run elsewhere: NAME=HOST:PORT,…")
    ] = None
    url: Annotated[str | None, _option("url", "A running rack's MCP URL, for a client.")] = None
    ca_file: Annotated[
        Path | None,
        _option("ca-file", "The CA that signed a remote rack's certificate.", exists=True),
    ] = None
    reply_limit: Annotated[
        int | None,
        _option(
            "reply-limit",
            "The most characters in a tool's reply. 0 is no limit.",
            parser=_reply_limit,
            metavar="CHARACTERS",
        ),
    ] = None

    def bearer_token(self, *, read_only: bool = False) -> str:
        given = os.environ.get("BACKLINE_READ_TOKEN") if read_only else self.token
        return given or stored_token(self.open_workspace(), read_only=read_only)

    def open_workspace(self) -> Workspace:
        return Workspace(self.workspace or DEFAULT_WORKSPACE)

    def variables(self) -> dict[str, str]:
        """The options that were given, as variables that hold in any working directory."""
        given = {member.name: getattr(self, member.name) for member in fields(self)}
        return {
            f"BACKLINE_{name.upper()}": _as_text(value)
            for name, value in given.items()
            if value is not None and value is not False and value != []
        }


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return os.pathsep.join(map(_as_text, value))
    if isinstance(value, Path):
        return str(value.expanduser().absolute())
    return "1" if value is True else str(value)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options as its first argument, and print its errors plainly."""
    shared = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(Options).parameters.values()
    ]
    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = Options(**{parameter.name: given.pop(parameter.name) for parameter in shared})
        os.environ.update(options.variables())
        try:
            command(options, **given)
        except (RackError, OSError) as error:
            typer.echo(f"backline: {error}", err=True)
            raise typer.Exit(1) from None

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
