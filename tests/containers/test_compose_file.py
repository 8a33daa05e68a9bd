"""What can be checked of the containers without an engine."""

import re
import subprocess

import pytest
import yaml

from backline_cli.services import SERVICES
from backline_service.addresses import parse_backends
from tests.support.rack import REPOSITORY, clean_environment

CONTAINERS = yaml.safe_load((REPOSITORY / "compose.yaml").read_bytes())["services"]
OVERRIDES = sorted(path.name for path in REPOSITORY.glob("compose/*.yaml"))
NAMES = {service.name for service in SERVICES}


def test_every_service_has_a_container_that_the_others_can_find():
    assert set(CONTAINERS) == NAMES | {"gateway"}
    for container in CONTAINERS.values():
        addresses = parse_backends(container["environment"]["BACKLINE_BACKENDS"])
        assert addresses == {name: f"{name}:50051" for name in NAMES}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_container_is_confined_limited_and_watched(name):
    container = CONTAINERS[name]
    assert container["security_opt"] == ["no-new-privileges:true"]
    assert container["restart"] == "unless-stopped" and container["mem_limit"]
    assert container["environment"]["BACKLINE_SERVICE_TOKEN_FILE"]
    assert ("ports" in container) == (name == "gateway")
    for volume in container["volumes"]:
        assert volume.startswith(("workspace:", "models:")) or volume.endswith(":/tree:ro")
    recipe = (REPOSITORY / container["build"]["dockerfile"]).read_text()
    assert "\nUSER backline\n" in recipe and "\nHEALTHCHECK " in recipe
    assert re.findall(r'pip install "\.\[(.*)\]"', recipe) == [name] * (name != "gateway")


def test_the_gateway_is_published_on_loopback_by_default():
    (port,) = CONTAINERS["gateway"]["ports"]
    assert port.startswith("${BACKLINE_HOST:-127.0.0.1}:")


@pytest.mark.parametrize("override", OVERRIDES)
def test_compose_accepts_an_override_with_the_examples_settings(override, tmp_path):
    if subprocess.run("docker compose version", shell=True, capture_output=True).returncode:
        pytest.skip("needs Docker Compose")
    example = re.findall(r"^#(?!COMPOSE)(\w+=.*)", (REPOSITORY / ".env.example").read_text(), re.M)
    (tmp_path / "env").write_text("\n".join([*example, "BACKLINE_SERVICE_TOKEN=secret"]))
    files = ["-f", "compose.yaml", "-f", f"compose/{override}", "--env-file", tmp_path / "env"]
    command = ["docker", "compose", *files, "config", "--quiet"]
    subprocess.run(command, cwd=REPOSITORY, env=clean_environment(), check=True)
