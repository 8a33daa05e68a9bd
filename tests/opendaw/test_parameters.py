"""The catalog's word on which parameters are heard. benchmarks/parameters.py tries every device."""

import pytest

from tests.opendaw.parameter_trials import unheard_parameters


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Vaporisateur", "Tape"])
def test_just_the_parameters_that_change_no_sample_are_marked_ignored(daw_rack, name):
    (device,) = daw_rack.call("daw_catalog", kind="device", query=name)["entries"]
    marked = [each["name"] for each in device["params"] if each.get("ignored")]
    assert len(marked) == 4
    assert unheard_parameters(daw_rack, device) == marked


def test_setting_or_automating_an_ignored_parameter_warns(song):
    song.add("Lead", "synth")
    lane = {"address": "Lead/noise.volume", "points": [{"at": "1", "value": -6}]}
    replies = (
        song.params(set={"Lead/noise.volume": -6}),
        song.device_op("Lead", "set", name="instrument", params={"noise.hold": 1}),
        song.automate(lanes=[lane]),
    )
    assert all("noise riser" in reply["warnings"][0] for reply in replies)
    assert "warnings" not in song.params(set={"Lead/cutoff": 500})
