"""Our pins have wheels wherever the README says, and a part starts without what it may lack."""

import os
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from backline_cli.services import SERVICES
from scripts.install.project import Project, name_of, unconditional
from tests.support.rack import REPOSITORY

pytestmark = pytest.mark.slow

PROJECT = Project(REPOSITORY)
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin"]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]


@pytest.fixture(scope="module")
def resolve(tmp_path_factory):
    cache = tmp_path_factory.mktemp("uv")

    def resolved(requirements, platform, python, *options):
        command = [Path(sys.executable).with_name("uv"), "pip", "compile", "-", *options]
        command += ["--only-binary=:all:", "--constraints", PROJECT.constraints, "--no-config"]
        command += ["--python-platform", platform, "--python-version", python]
        command += ["--python", sys.executable, "--cache-dir", cache]
        return subprocess.run(
            command,
            input="\n".join(requirements),
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0", "UV_PYTHON_DOWNLOADS": "never"},
            capture_output=True,
            text=True,
        )

    return resolved


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_part_resolves_from_wheels_alone(resolve, platform, python):
    whole = resolve([*PROJECT.base, *PROJECT.early, *PROJECT.late], platform, python)
    alone = resolve(PROJECT.without_dependencies, platform, python, "--no-deps")

    assert whole.returncode == alone.returncode == 0, whole.stderr + alone.stderr
    assert f"torch=={PROJECT.pins['torch']}" in whole.stdout
    assert ("python-rtmidi==" in whole.stdout) == (python < "3.13")


def test_the_check_finds_a_missing_wheel(resolve):
    unmarked = map(unconditional, PROJECT.late)

    assert "sphn" in resolve(unmarked, "aarch64-manylinux_2_28", "3.11").stderr


def imports_without(distributions, *modules):
    blocked = [
        module
        for module, owners in packages_distributions().items()
        if set(map(name_of, owners)) <= distributions
    ]
    script = f"import sys; sys.modules.update(dict.fromkeys({blocked})); import {','.join(modules)}"
    return subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize("service", SERVICES, ids=lambda service: service.name)
def test_a_service_starts_with_only_what_it_says_it_needs(service):
    owners = packages_distributions()
    needed = {name_of(owner) for module in service.needs for owner in owners.get(module, ())}
    # What it needs brings numpy along.
    optional = set(map(name_of, PROJECT.parts[service.name])) - needed - {"numpy"}

    started = imports_without(optional, f"{service.package}.__main__")

    assert "Error" not in started.stderr, "Import it late, or add it to the service's `needs`."


def test_demucs_needs_none_of_the_dependencies_that_are_left_out():
    left_out = {"sphn", "lameenc", "huggingface-hub", "tqdm"}

    assert imports_without(left_out, "backline_stems.networks.htdemucs").returncode == 0
    assert imports_without(left_out, "demucs.api").returncode == 1
