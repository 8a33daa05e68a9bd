"""The commands. Those that act as clients import the MCP SDK late, so that `up` starts quickly."""

import asyncio
import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import typer

from backline_cli import containers
from backline_cli.connect import WHERE_IT_GOES, McpClient, claude_code_settings, connection_for
from backline_cli.doctor import checklist
from backline_cli.local_rack import PYTHON, LocalRack
from backline_cli.options import Options, with_options
from backline_cli.services import chosen_services
from backline_service.errors import InvalidArgument, Unavailable

PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(containers.app, name="rack")

ReadOnly = Annotated[bool, typer.Option("--read-only", help="Use the read-only token.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file of that name.")]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"backline {version('backline')}")
        raise typer.Exit


@app.callback()
@with_options
def backline(
    options: Options,
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """One MCP endpoint for a whole studio rack."""


@app.command()
@with_options
def up(options: Options) -> None:
    """Run the rack and serve MCP over HTTP, until Ctrl-C."""
    raise typer.Exit(LocalRack(options).serve_http())


@app.command()
@with_options
def stdio(options: Options) -> None:
    """Serve MCP over stdio: this workspace's rack, or with --url one that runs elsewhere."""
    if not options.url:
        raise typer.Exit(LocalRack(options).serve_stdio())
    from backline_cli.relay import relay

    asyncio.run(relay(options))


@app.command()
@with_options
def demo(options: Options) -> None:
    """Make a short mastered song, and print the WAV's full path."""
    from backline_cli.client import with_client
    from backline_cli.demo import make_song

    typer.echo(with_client(options, make_song))


@app.command()
@with_options
def call(
    options: Options,
    tool: str,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", help="The arguments, or - to read them from stdin.")
    ] = "{}",
) -> None:
    """Call one tool and print its result as JSON. The exit status is 1 if it failed."""
    from backline_cli.client import call_with_progress, with_client

    parsed = _parse_arguments(sys.stdin.buffer.read() if arguments == "-" else arguments)
    result = with_client(options, lambda client: call_with_progress(client, tool, parsed))
    typer.echo(json.dumps(result.structured_content, indent=2, ensure_ascii=False))
    raise typer.Exit(int(result.is_error))


@app.command()
@with_options
def tools(
    options: Options,
    as_json: Annotated[bool, typer.Option("--json", help="Print them with their schemas.")] = False,
) -> None:
    """List the rack's tools."""
    from backline_cli.client import with_client

    listed = with_client(options, lambda client: client.list_tools()).tools
    if as_json:
        described = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
        typer.echo(json.dumps(described, indent=2, ensure_ascii=False))
        return
    width = max(len(tool.name) for tool in listed)
    for tool in listed:
        effect = "read " if tool.annotations and tool.annotations.read_only_hint else "write"
        summary = (tool.description or "").partition(". ")[0].removesuffix(".")
        typer.echo(f"{tool.name:{width}}  {effect}  {summary}")


@app.command()
@with_options
def doctor(options: Options) -> None:
    """Say what is missing and how to fix it. The exit status is 1 if anything is."""
    from backline_cli.client import running_rack_url, with_client

    status = with_client(options, lambda client: client.call_tool("rack_status")).structured_content
    typer.echo("\n".join(checklist(status, running_rack_url(options))))
    raise typer.Exit(int(not status["ok"]))


@app.command()
@with_options
def connect(
    options: Options,
    client: Annotated[McpClient, typer.Argument(case_sensitive=False)],
    http: Annotated[
        bool, typer.Option("--http", help="Connect to `backline up`, instead of starting a rack.")
    ] = False,
    read_only: ReadOnly = False,
    write: Annotated[
        bool, typer.Option("--write", help="Put it in the client's own files, with a backup.")
    ] = False,
    windows: Annotated[
        bool | None,
        typer.Option(
            help="In WSL: whether the client runs on Windows. Default: if it has a window."
        ),
    ] = None,
) -> None:
    """Print a client's configuration, or write it."""
    if client is McpClient.STAGE:
        from backline_cli.stage_link import stage_invitation

        code, link = stage_invitation(options)
        typer.echo(code, err=True)
        typer.echo(link)
        return
    http = http or read_only or options.url is not None
    connection = connection_for(client, options, http=http, read_only=read_only, windows=windows)
    for note in connection.notes:
        typer.echo(note, err=True)
    if write:
        from backline_cli.client_files import write_configuration

        for done in write_configuration(connection):
            typer.echo(done)
        typer.echo("Restart the client to use it.")
        return
    typer.echo(WHERE_IT_GOES[client], err=True)
    typer.echo(connection.printed())
    if client is McpClient.CLAUDE_CODE:
        typer.echo(
            "To wait for the rack and edit unasked, add to ~/.claude/settings.json:", err=True
        )
        typer.echo(json.dumps(claude_code_settings()), err=True)


@app.command()
@with_options
def smoke(
    options: Options,
    chosen: Annotated[
        list[str] | None, typer.Argument(metavar="[SERVICE]...", help="Default: all.")
    ] = None,
) -> None:
    """Give each service of a running rack one real job. The exit status is 1 if any fails."""
    from backline_cli.smoke import run_smoke_tests

    raise typer.Exit(int(not asyncio.run(run_smoke_tests(options, chosen or []))))


@app.command()
@with_options
def token(options: Options, read_only: ReadOnly = False) -> None:
    """Print the token for HTTP and the listening page."""
    typer.echo(options.bearer_token(read_only=read_only))


@app.command()
@with_options
def link(options: Options, read_only: ReadOnly = False) -> None:
    """Print a link that signs one browser in to a running rack's page."""
    from backline_cli.sign_in import sign_in_link

    typer.echo(sign_in_link(options, "read" if read_only else "full"))


@app.command()
@with_options
def grants(
    options: Options,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="End this one.")] = None,
) -> None:
    """List the browsers and hosted clients that are signed in to a running rack."""
    from backline_cli.sign_in import grant_lines, revoke_grant

    if revoke:
        revoke_grant(options, revoke)
    typer.echo("\n".join(grant_lines(options)) or "Nobody is signed in.")


@app.command()
@with_options
def push(
    options: Options,
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    to: Annotated[str, typer.Option(help="A folder in the workspace.")] = "uploads",
    overwrite: Overwrite = False,
) -> None:
    """Upload files to a running rack, and print the paths that tools take."""
    from backline_cli.client import open_transfers

    async def upload() -> None:
        async with open_transfers(options) as transfers:
            for file in files:
                path = PurePosixPath(to, file.name).as_posix()
                typer.echo(await transfers.push(file, path, overwrite=overwrite))

    asyncio.run(upload())


@app.command()
@with_options
def pull(
    options: Options,
    paths: Annotated[list[str], typer.Argument(help="Files in the workspace.")],
    to: Annotated[Path, typer.Option(file_okay=False, help="A folder here.")] = Path(),
    overwrite: Overwrite = False,
) -> None:
    """Download files from a running rack."""
    from backline_cli.client import open_transfers

    async def download() -> None:
        async with open_transfers(options) as transfers:
            for path in paths:
                file = to / PurePosixPath(path).name
                await transfers.pull(path, file, overwrite=overwrite)
                typer.echo(file)

    asyncio.run(download())


@app.command()
@with_options
def setup(
    options: Options,
    essential: Annotated[
        bool, typer.Option("--essential", help="Only what a first song needs.")
    ] = False,
) -> None:
    """Fetch and build now what the installed services would need on first use."""
    flags = ["--essential"] if essential else []
    statuses = [
        subprocess.run([*PYTHON, f"{service.package}.setup", *flags], check=False).returncode
        for service in chosen_services(options.services)
        if service.has_setup and not service.missing_extra()
    ]
    raise typer.Exit(int(any(statuses)))


@app.command(context_settings=PASS_ON, add_help_option=False)
@with_options
def mainstage(options: Options, context: typer.Context) -> None:
    """Install, uninstall or check MainStage's device profile."""
    _hand_over("mainstage", *context.args)


@app.command(context_settings=PASS_ON, add_help_option=False)
@with_options
def inspect_concert(options: Options, context: typer.Context) -> None:
    """Show what a MainStage concert holds."""
    _hand_over("mainstage", "inspect-concert", *context.args)


def _hand_over(name: str, *arguments: str) -> None:
    """Become a service's own command, since this package imports no service."""
    (service,) = chosen_services(name)
    if missing := service.missing_extra():
        raise Unavailable(" ".join(missing))
    os.execv(sys.executable, [*PYTHON, f"{service.package}.commands", *arguments])


def _parse_arguments(text: str | bytes) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        # The SDK would send it as null, which hides the mistake.
        raise ValueError(f"{constant} is not a number that JSON has")

    try:
        parsed = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise InvalidArgument(
            """The arguments must be a JSON object, as in '{"action": "list"}'."""
        )
    return parsed
