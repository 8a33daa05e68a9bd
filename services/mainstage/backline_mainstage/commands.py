"""`backline mainstage …` and `backline inspect-concert`."""

import asyncio
import os
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from backline_mainstage.concert.printing import as_json, as_tree, printable
from backline_mainstage.concert.reading import read_concert
from backline_mainstage.doctor import RELAUNCH, examine
from backline_mainstage.mac import launch_agent
from backline_mainstage.mac.iac import Device, bus_instructions, find_device
from backline_mainstage.mac.own_files import Author, author_of, remove_own
from backline_mainstage.mac.profile_files import (
    DEFAULT_ROOT,
    install_profile,
    remove_profile,
    stamped_profiles,
)
from backline_mainstage.settings import MainstageSettings, read_settings
from backline_service.errors import InvalidArgument, RackError, Unavailable

app = typer.Typer(help="Set up the link to MainStage.", no_args_is_help=True, add_completion=False)

InputBus = Annotated[str | None, typer.Option("--input", help="The bus that Backline sends on.")]
OutputBus = Annotated[str | None, typer.Option("--output", help="The bus that it listens on.")]
ConcertPath = Annotated[
    Path | None, typer.Option("--concert", help="The .concert, for selecting patches by name.")
]
ProfileRoot = Annotated[
    Path, typer.Option("--profile-root", help="The folder where MainStage looks for profiles.")
]


@app.command()
def install(
    experimental_actions: Annotated[
        bool, typer.Option("--experimental-actions", help="Add panic, master mute and play/stop.")
    ] = False,
    experimental_parameter: Annotated[
        bool, typer.Option("--experimental-parameter", help="Add the mapped parameter, on CC90.")
    ] = False,
    input_bus: InputBus = None,
    output_bus: OutputBus = None,
    profile_root: ProfileRoot = DEFAULT_ROOT,
    manufacturer: Annotated[str | None, typer.Option(help="Instead of asking CoreMIDI.")] = None,
    model: Annotated[str | None, typer.Option(help="Instead of asking CoreMIDI.")] = None,
) -> None:
    """Install the device profile, or change its options. The two IAC buses must exist."""
    settings = _settings(input=input_bus, output=output_bus)
    buses = settings.mainstage_input, settings.mainstage_output
    if (manufacturer is None) != (model is None):
        raise InvalidArgument("Give --manufacturer and --model together.")
    if manufacturer is not None and model is not None:
        device = Device(manufacturer, model, model, *buses)
        typer.echo(f"The buses were not checked.\n{bus_instructions(*buses)}\n")
    else:
        try:
            device = find_device(*buses)
        except Unavailable as error:
            raise Unavailable(f"{error}\n{bus_instructions(*buses)}") from None
    path = install_profile(
        profile_root,
        device,
        experimental_actions=experimental_actions,
        experimental_parameter=experimental_parameter,
    )
    typer.echo(f"Installed {path}\n{RELAUNCH}")
    typer.echo(f'In the concert\'s settings, let Program Changes come from "{device.input_bus}".')
    for option, bus in (("INPUT", input_bus), ("OUTPUT", output_bus)):
        if bus:
            typer.echo(f"Run the service with BACKLINE_MAINSTAGE_{option}={shlex.quote(bus)}")
    typer.echo("Then `backline mainstage doctor` checks the whole link.")


@app.command()
def uninstall(profile_root: ProfileRoot = DEFAULT_ROOT) -> None:
    """Remove the device profile, if Backline wrote it and nobody has edited it."""
    profiles = stamped_profiles(profile_root)
    if not profiles:
        typer.echo("No profile of Backline's is installed. Nothing was removed.")
    for path in sorted(profiles, key=lambda path: author_of(path) is not Author.BACKLINE):
        remove_profile(path)
        typer.echo(f"Removed {path}\nRelaunch MainStage to unload it. The IAC buses stay.")


@app.command()
def doctor(
    input_bus: InputBus = None,
    output_bus: OutputBus = None,
    concert: ConcertPath = None,
    profile_root: ProfileRoot = DEFAULT_ROOT,
) -> None:
    """Check the buses, the profile, MainStage's answer and the concert. It changes nothing."""
    settings = _settings(input=input_bus, output=output_bus, concert=concert)
    findings = asyncio.run(examine(settings, profile_root))
    for verdict, text in findings:
        typer.echo(f"{verdict:6}{textwrap.indent(text, ' ' * 6).lstrip()}")
    raise typer.Exit(any(finding.verdict == "FAIL" for finding in findings))


@app.command()
def install_agent(
    listen: Annotated[str, typer.Option(help="[tls://]HOST:PORT.")] = launch_agent.DEFAULT_LISTEN,
    input_bus: InputBus = None,
    output_bus: OutputBus = None,
    concert: ConcertPath = None,
) -> None:
    """Write a LaunchAgent that runs the service on this Mac, for a rack that runs elsewhere."""
    settings = _settings(input=input_bus, output=output_bus, concert=concert)
    if settings.mainstage_concert:
        read_concert(settings.mainstage_concert)
    token = launch_agent.install_agent(settings, listen)
    path, port = launch_agent.AGENT.expanduser(), listen.rpartition(":")[2]
    typer.echo(f"""\
Wrote {path}
Start it now, or restart it. It then starts at every login:
  launchctl bootout gui/$(id -u)/{launch_agent.LABEL} 2>/dev/null
  launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}
Give the rack this token:
  {launch_agent.TOKEN_VARIABLE}={shlex.quote(token)}
Its address is {listen}, or from Docker Desktop host.docker.internal:{port}.""")


@app.command()
def uninstall_agent() -> None:
    """Remove the LaunchAgent, if Backline wrote it and nobody has edited it."""
    path = launch_agent.AGENT.expanduser()
    if author_of(path) is Author.NOBODY:
        typer.echo("No LaunchAgent is installed. Nothing was removed.")
        return
    remove_own(path)
    typer.echo(
        f"Removed {path}\nTo stop it now: launchctl bootout gui/$(id -u)/{launch_agent.LABEL}"
    )


@app.command()
def inspect_concert(
    path: Annotated[Path, typer.Argument(help="A .concert folder.")],
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a tree.")] = False,
) -> None:
    """Show a concert's sets, patches, programs, banks, tempos and strips. It only reads."""
    concert = read_concert(path)
    for warning in concert.warnings:
        typer.echo(f"warning: {printable(warning)}", err=True)
    typer.echo(as_json(concert) if json else as_tree(concert))


def _settings(**options: object) -> MainstageSettings:
    """An option overrides its `BACKLINE_MAINSTAGE_*` variable."""
    for name, value in options.items():
        if value is not None:
            os.environ[f"BACKLINE_MAINSTAGE_{name.upper()}"] = str(value)
    return read_settings()


if __name__ == "__main__":
    try:
        app(prog_name="backline mainstage")
    except (RackError, OSError) as error:
        raise SystemExit(f"backline: {error}") from None
