"""`backline rack …`: the compose project's containers, through the user's own Docker engine."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from backline_service.errors import NotFound, RackError, Unavailable, nearest_names

if TYPE_CHECKING:
    from docker.models.containers import Container

PROJECT_LABEL = "com.docker.compose.project"
SERVICE_LABEL = "com.docker.compose.service"

app = typer.Typer(no_args_is_help=True, help="Look at or restart the rack's containers.")


@app.command()
def status() -> None:
    """Each container's state and memory. The exit status is 1 unless all are healthy."""
    with _containers([]) as containers, ThreadPoolExecutor() as pool:
        states = {
            name: each.health if each.status == "running" else each.status
            for name, each in containers.items()
        }
        memories = pool.map(_memory, containers.values())
        for (name, container), memory in zip(containers.items(), memories, strict=True):
            restarts = container.attrs["RestartCount"]
            typer.echo(f"{name:10} {states[name]:10} {memory:>8}  restarts: {restarts}")
    raise typer.Exit(int(set(states.values()) != {"healthy"}))


@app.command()
def logs(
    services: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing.")] = False,
    tail: Annotated[int, typer.Option(min=0, help="The last lines of each.")] = 100,
) -> None:
    """Print the containers' logs."""

    def show(name: str, container: "Container") -> None:
        for chunk in container.logs(stream=True, follow=follow, tail=tail):
            for line in chunk.decode(errors="replace").splitlines():
                typer.echo(f"{name:10} {line}")

    with _containers(services or []) as containers:
        readers = [Thread(target=show, args=each, daemon=True) for each in containers.items()]
        for reader in readers:
            reader.start()
            if not follow:
                reader.join()
        for reader in readers:
            reader.join()


@app.command()
def restart(
    services: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
) -> None:
    """Restart containers. Jobs that they are running are cut off."""
    with _containers(services or []) as containers:
        for name, container in containers.items():
            container.restart()
            container.reload()
            typer.echo(f"{name:10} {container.status}")


@contextmanager
def _containers(services: list[str]) -> Iterator[dict[str, "Container"]]:
    """The named services' containers, or all. Any failure is printed, and ends the command."""
    try:
        if find_spec("docker") is None:
            raise Unavailable('This command needs the docker SDK: pip install ".[rack]"')
        import docker

        try:
            yield _chosen(docker.from_env(), services)
        except (docker.errors.DockerException, OSError) as error:
            raise Unavailable(f"Docker did not do it. Is it running? It said: {error}") from None
    except RackError as error:
        nearest = f" There are: {', '.join(error.nearest)}." if error.nearest else ""
        typer.echo(f"backline: {error}{nearest}", err=True)
        raise typer.Exit(1) from None


def _chosen(engine: Any, services: list[str]) -> dict[str, "Container"]:
    project = os.environ.get("COMPOSE_PROJECT_NAME", "backline")
    labels = [f"{PROJECT_LABEL}={project}", "com.docker.compose.oneoff=False"]
    found = engine.containers.list(all=True, filters={"label": labels}, ignore_removed=True)
    by_service = {container.labels[SERVICE_LABEL]: container for container in found}
    if not by_service:
        raise NotFound(f"The project {project} has no containers. Run `docker compose up`.")
    for name in services:
        if name not in by_service:
            nearest = nearest_names(name, by_service, len(by_service))
            raise NotFound(f"There is no container {name!r}.", nearest=nearest)
    return {name: by_service[name] for name in services or sorted(by_service)}


def _memory(container: "Container") -> str:
    """As `docker stats` counts it: without the file cache that the kernel can drop."""
    if container.status != "running":
        return ""
    answer: Any = container.stats(stream=False, one_shot=True)
    memory, kinds = answer["memory_stats"], answer["memory_stats"].get("stats", {})
    cache = kinds.get("total_inactive_file", kinds.get("inactive_file", 0))
    return f"{(memory['usage'] - cache) / 1e6:.0f} MB" if "usage" in memory else ""
