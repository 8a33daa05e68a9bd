"""A backend's proto becomes the schema that is advertised, and that schema is enforced."""

import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def test_the_proto_gives_descriptions_ranges_units_and_hints(rack):
    tools = rack.tools()
    echo = tools["fog_echo"]
    assert (echo.title, echo.description) == ("Echo", "Return the settings as they arrived.")
    assert echo.input_schema["required"] == ["density"]
    properties = echo.input_schema["properties"]
    assert properties["density"] == {
        "type": "number",
        "minimum": 0,
        "maximum": 100,
        "description": "How thick. Unit: %.",
    }
    assert properties["fluid"]["default"] == "haze"
    assert properties["cues"]["items"]["properties"]["name"]["description"].startswith("What the")
    hints = {
        name: (tools[name].annotations.read_only_hint, tools[name].annotations.destructive_hint)
        for name in ("fog_echo", "fog_puff", "fog_burst")
    }
    assert hints == {
        "fog_echo": (True, False),
        "fog_puff": (False, False),
        "fog_burst": (False, True),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "`density` must be given"),
        ({"density": 101}, "`density` must be from 0 to 100, not 101"),
        ({"density": "7"}, "`density` must be a number, not the text '7'"),
        ({"density": "NaN"}, "`density` must be a number"),
        ({"density": True}, "`density` must be a number, not true"),
        ({"density": None}, "`density` must be a number, not null"),
        ({"density": 1, "nozzle": 7.5}, "`nozzle` must be a whole number"),
        ({"density": 1, "nozzle": 2**40}, "`nozzle` is too large"),
        ({"density": 1, "warmUp": 10**400}, "`warmUp` is too large"),
        ({"density": 1, "warm_up": 1}, "There is no argument `warm_up`"),
        ({"density": 1, "fluid": "Haze"}, "`fluid` must be one of haze, low, dense"),
        ({"density": 1, "cues": [{"name": "a"}, {}]}, "`cues[1].name` must be given"),
        ({"density": 1, "cues": [{"name": "a"}] * 4}, "`cues` has 4 entries, and the limit is 3"),
        ({"density": 1, "cues": [{"name": "a" * 41}]}, "41 characters, and the limit is 40"),
        ({"density": 1, "cues": '[{"name": "a"}'}, "`cues` must be a list, not the text"),
        ({"density": 1, "cues": '{"name": "a"}'}, "`cues` must be a list, not an object"),
        ({"density": 1, "cues": "[" * 100_000}, "`cues` must be a list"),
        ({"density": 1, "raw": '{"gain": NaN}'}, "`raw.gain` must be a finite number"),
        ({"density": 1, "cues": [{"name": 1.1}]}, "`cues[0].name` must be text, not 1.1"),
        ({"density": 1, "cues": [{"name": True}]}, "`cues[0].name` must be text, not true"),
        ({"density": 1, "dmx": {"1": [2]}}, "`dmx.1` must be a number, text, true or false"),
        ({"density": 1, "raw": json.loads('{"a":' * 40 + "1" + "}" * 40)}, "nested more than 32"),
    ],
)
def test_a_bad_argument_is_refused_by_name(rack, arguments, message):
    error = rack.error("fog_echo", **arguments)
    assert error["code"] == "invalid_argument"
    assert message in error["message"]


def test_a_misspelt_argument_offers_the_right_one_and_sends_nothing(rack, fog):
    error = rack.error("fog_burst", label="misspelt", hlod=False)
    assert (error["outcome"], error["nearest"][0]) == ("not_sent", "hold")
    assert fog.count("began misspelt") == 0
    rack.call("fog_burst", label="misspelt", hold=False)
    assert fog.count("began misspelt") == 1


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999"])
@pytest.mark.parametrize(
    ("template", "name"),
    [('{"density": X}', "`density`"), ('{"density": 1, "raw": {"gain": [X]}}', "`raw.gain[0]`")],
)
def test_a_number_that_is_not_finite_is_refused_by_name(rack, number, template, name):
    """Sent as raw text, because the SDK's client would turn these into null."""
    params = f'{{"name": "fog_echo", "arguments": {template.replace("X", number)}}}'
    response = httpx.post(
        rack.url,
        content=f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}',
        headers={
            "Authorization": f"Bearer {rack.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        },
    )
    assert '"isError":true' in response.text
    assert f"{name} must be a finite number" in response.text


def test_json_text_and_a_number_for_a_name_are_read_as_meant(rack):
    cues = json.dumps([{"name": 2}, json.dumps({"name": "[1]"}), {"name": 3.0}])

    echoed = rack.call("fog_echo", density=1, cues=cues, raw='{"a": "[1]"}', dmx='{"1": 7}')

    assert echoed["cues"] == [{"name": "2"}, {"name": "[1]"}, {"name": "3"}]
    assert (echoed["raw"], echoed["dmx"]) == ({"a": "[1]"}, {"1": 7})


def test_zero_and_false_differ_from_absent(rack):
    assert rack.call("fog_echo", density=0) == {"density": 0, "fluid": "haze"}
    given = {"density": 0, "nozzle": 0, "fan": False, "fluid": "low"}
    assert rack.call("fog_echo", **given) == given


finite = st.floats(allow_nan=False, allow_infinity=False)
scalars = st.booleans() | st.text(max_size=10) | st.integers(-(2**70), 2**70) | finite
documents = st.recursive(
    st.none() | scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(
    arguments=st.fixed_dictionaries(
        {"density": st.floats(0, 100), "fluid": st.sampled_from(["haze", "low"])},
        optional={
            "nozzle": st.integers(-(2**31), 2**31 - 1),
            "warmUp": finite,
            "cues": st.lists(
                st.fixed_dictionaries({"name": st.text(max_size=40)}), min_size=1, max_size=3
            ),
            "dmx": st.dictionaries(st.text(max_size=5), scalars, min_size=1),
            "raw": st.dictionaries(st.text(max_size=5), documents, max_size=3),
        },
    )
)
def test_valid_arguments_cross_both_ways_unchanged(rack, arguments):
    assert rack.call("fog_echo", **arguments) == arguments
