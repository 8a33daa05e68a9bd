"""Properties of the paths, tapers, series and scales."""

import math
import posixpath
import struct
from contextlib import suppress
from urllib.parse import unquote

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from backline_console import series
from backline_console.osc.scales import Linear, Logarithmic
from backline_console.paths import row_path
from backline_console.tools.planning import Move, plan
from backline_console.travels import FADER_LAW, Limit, Taper
from backline_service.errors import InvalidArgument

PIECES = ["/", ".", "..", "%2e", "%2F", "%25", "%5c", "2e", "api", "a", ";", " ", "@", "é", "%00"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20))
def test_a_path_stays_below_the_api_however_often_it_is_decoded(typed):
    with suppress(InvalidArgument):
        target = f"/api{row_path(typed)}"
        assert httpx.URL(raw_path=target.encode()).raw_path.decode() == target
        for _ in range(4):
            assert f"{posixpath.normpath(target)}/".startswith("/api/")
            target = unquote(target).replace("\\", "/")


def test_the_fader_law_fits_the_published_samples():
    assert [FADER_LAW.db_at(position) for position in (0, 0.75, 0.8)] == approx([-90, 0, 2])


def test_a_taper_may_start_at_minus_infinity_or_be_linear():
    points = [{"norm": 0, "value": None}, {"norm": 0.5, "value": -40}, {"norm": 1, "value": 0}]
    curved = Taper.of_fader({"db": {"taper": {"kind": "piecewise", "points": points}}})
    assert [curved.position_of(curved.db_at(at)) for at in (0, 0.1, 0.5)] == [0, 0.1, 0.5]
    straight = Taper.of_fader(
        {"db": {"taper": {"kind": "linear"}, "limit": {"min": -60, "max": 0}}}
    )
    assert straight.position_of(-15) == 0.75


@pytest.mark.anyio
@pytest.mark.parametrize("odd", [{"db": math.nan}, {"pan": 50}, {"db": 0, "fade_s": math.inf}])
async def test_a_move_from_another_service_is_checked_before_the_desk_is_asked(odd):
    with pytest.raises(InvalidArgument):
        await plan(None, [Move("Keys", **odd)], confirm=False)


@given(st.floats(-90, 10))
def test_a_level_survives_the_taper(db):
    assert FADER_LAW.db_at(FADER_LAW.position_of(db)) == approx(db, abs=1e-6)


@given(st.lists(st.floats(-200, 20), max_size=8))
def test_a_series_is_clamped_and_within_half_a_step(levels):
    window = Limit(-96, 0)
    clamped = [min(0, max(-96, level)) for level in levels]
    assert series.decode(series.encode(levels, window), window) == approx(clamped, abs=0.1883)


@given(st.sampled_from([Linear(-3, -60, 71), Logarithmic(10, 0.3, 71)]), st.integers(0, 71))
def test_a_value_read_from_an_x32_can_be_written_back_to_the_same_step(scale, step):
    (raw,) = struct.unpack("f", struct.pack("f", step / 71))
    value = scale.from_desk(raw)
    scale.field.check("value", value)
    assert scale.agrees(scale.to_desk(value), raw)
    assert not scale.agrees(scale.to_desk(value), raw + 1 / 71)
