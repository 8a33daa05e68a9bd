"""Installing on a Mac, with a folder of the test's own as the home folder."""

import ctypes
import plistlib
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from backline_mainstage.doctor import examine_profile
from backline_mainstage.mac.iac import Device, device_of
from backline_mainstage.mac.launch_agent import install_agent
from backline_mainstage.mac.profile_files import (
    DEFAULT_ROOT,
    install_profile,
    remove_profile,
    stamped_profiles,
)
from backline_mainstage.midi import coremidi
from backline_mainstage.midi.endpoints import Endpoint, find_bus
from backline_mainstage.settings import MainstageSettings
from backline_mainstage.simulator.script import Script
from backline_service.errors import RackError
from tests.support.rack import backline, clean_environment, running_rack

IAC = Device("Apple Inc.", "IAC Driver", "My IAC", "In", "Out", (1, 2))
PROFILE = "Music/Audio Music Apps/MIDI Device Profiles/Apple Inc/IAC Driver.device/config.lua"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def command(home, *arguments):
    return backline("mainstage", *arguments, workspace=home / "workspace")


def install(device=IAC, actions=False):
    return install_profile(
        DEFAULT_ROOT, device, experimental_actions=actions, experimental_parameter=False
    )


def buttons(path):
    return len(Script(path.read_bytes()).call("info")[b"items"])


def verdicts(device=IAC):
    return [f"{verdict} {text}" for verdict, text in examine_profile(DEFAULT_ROOT, device)]


def test_install_and_uninstall(home):
    names = "--manufacturer", "Apple Inc.", "--model", "IAC Driver"
    installed = command(home, "install", *names, "--experimental-actions")
    assert installed.returncode == 0, installed.stderr
    assert '"MS Bridge Input" and "MS Bridge Output"' in installed.stdout
    assert buttons(home / PROFILE) == 4
    assert "Removed" in command(home, "uninstall").stdout
    assert list(DEFAULT_ROOT.expanduser().iterdir()) == []


def test_installing_again_changes_the_options(home):
    assert buttons(install(actions=True)) == 4
    assert buttons(install()) == 1


@pytest.mark.parametrize("edit", [lambda old: b"-- mine\n" + old, lambda old: old + b"-- mine\n"])
def test_an_edited_profile_is_neither_replaced_nor_removed(home, edit):
    path = install()
    path.write_bytes(edited := edit(path.read_bytes()))
    for attempt in (install, lambda: remove_profile(*stamped_profiles(DEFAULT_ROOT))):
        with pytest.raises(RackError, match="has been edited"):
            attempt()
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    ("where", "content", "message"),
    [
        (PROFILE, "-- a keyboard", "not written by Backline"),
        (PROFILE, "-- MSP2", "you can keep it"),
        (PROFILE.replace("MIDI Device Profiles", "MainStage Devices"), "", "loads only one"),
        (PROFILE.replace("IAC Driver", "My IAC"), "", "loads only one"),
    ],
)
def test_another_profile_for_the_device_is_left_alone(home, where, content, message):
    path = home / where
    path.parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(RackError, match=message):
        install()
    assert stamped_profiles(DEFAULT_ROOT) == []
    assert [(each, each.read_text()) for each in home.rglob("*.lua")] == [(path, content)]


@pytest.mark.parametrize("manufacturer", ["..", "", "a/b"])
def test_a_name_that_is_no_folder_is_refused(home, manufacturer):
    with pytest.raises(RackError, match="cannot name"):
        install(IAC._replace(manufacturer=manufacturer))


def test_the_doctor_judges_the_profile(home):
    assert "FAIL No profile" in verdicts()[0]
    path = install()
    assert verdicts()[0].startswith("ok")
    assert "new IDs" in verdicts(IAC._replace(unique_ids=(1, 3)))[0]
    path.write_text("-- MSP2")
    assert verdicts()[0].startswith("note")
    path.write_text("-- a keyboard")
    assert verdicts()[0].startswith("FAIL")


def test_the_doctor_shakes_hands_and_lists_what_cannot_be_selected(home):
    report = command(home, "doctor", "--simulate")
    assert report.returncode == 0, report.stdout + report.stderr
    assert "The profile answers: 'Grand Piano' in 'Backline Demo'" in report.stdout
    assert "'Sketch' has no program number" in report.stdout


def test_the_launch_agents_service_answers_a_gateway_that_has_its_token(home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    printed = command(home, "install-agent", "--listen", address, "--simulate")
    path = home / "Library/LaunchAgents/org.backline.mainstage.plist"
    agent = plistlib.loads(path.read_bytes())
    token = agent["EnvironmentVariables"]["BACKLINE_SERVICE_TOKEN"]
    assert token in printed.stdout
    assert path.stat().st_mode & 0o777 == 0o600
    assert install_agent(MainstageSettings(), address) == token

    environment = clean_environment(**agent["EnvironmentVariables"])
    with subprocess.Popen(agent["ProgramArguments"], env=environment, cwd="/") as service:
        try:
            options = "--backends", f"mainstage={address}"
            variables = {"BACKLINE_SERVICE_TOKEN": token}
            with running_rack(home / "rack", *options, services="none", env=variables) as rack:
                assert rack.call("mainstage_select_patch", name="Organ")["observed"]
        finally:
            service.terminate()
    assert command(home, "uninstall-agent").returncode == 0
    assert not path.exists()


@pytest.mark.parametrize("port", ["IAC Driver Büs", "sim in:Büs", "Sim:Bu\u0308s 128:0", "Büs"])
def test_a_bus_is_found_under_each_systems_name_for_it(port):
    assert find_bus("Büs", ["OtherBüs", "Büs 2", port])[0] == 2
    with pytest.raises(RackError, match="2 MIDI ports"):
        find_bus("Büs", [port, "Network Büs"])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_identities_are_read_through_coremidis_c_interface(tmp_path, monkeypatch):
    library, source = str(tmp_path / "stub.so"), Path(__file__).with_name("coremidi_stub.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    monkeypatch.setattr(coremidi, "MIDI_FRAMEWORK", library)
    monkeypatch.setattr(coremidi, "FOUNDATION_FRAMEWORK", library)
    midi = coremidi.CoreMidi()
    midi.catch_up()
    sending, hearing = midi.describe("Destination", 0, "a"), midi.describe("Source", 0, "b")
    assert sending.endpoint == Endpoint("a", -1001, -1010, -1100, coremidi.IAC_DRIVER)
    assert device_of(sending, hearing) == Device(
        "Apple Inc.", "Gestionnaire IAC é", "Pilote IAC", "In", "Out", (-1001, -1002)
    )
    with pytest.raises(RackError, match="not an IAC bus"):
        device_of(sending, midi.describe("Source", 1, "virtual"))
    with pytest.raises(RackError, match="two buses"):
        device_of(sending, sending)
    counters = [
        ctypes.c_int.in_dll(ctypes.CDLL(library), n).value for n in ("strings_held", "turns")
    ]
    assert counters == [0, 1]
