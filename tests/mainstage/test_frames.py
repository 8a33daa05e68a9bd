import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline_mainstage.msp2 import (
    MAX_FRAME_BYTES,
    PREFIX,
    Frame,
    FrameParser,
    LostFrame,
    OtherSysex,
    encode,
)

frames = st.builds(
    Frame, st.sampled_from(["item", "hello"]), st.lists(st.text(max_size=12), max_size=4).map(tuple)
)
GOOD = Frame("goodbye", ("s",))


def wire(frame):
    return encode(frame.kind, *frame.fields)


def parse(*chunks):
    parser = FrameParser()
    return [heard for chunk in chunks for heard in parser.feed(bytes(chunk))]


def split(stream, cuts):
    edges = [0, *sorted(cut % (len(stream) + 1) for cut in cuts), len(stream)]
    return [stream[edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (
            Frame("refresh", ("r1",)),
            bytes.fromhex("F0 7D 4D 53 50 32 09 72 65 66 72 65 73 68 09 72 31 F7"),
        ),
        (
            Frame("selection", ("0", "0", "0", "Gig", "Set 1", "Pianó 5%")),
            b"\xf0\x7dMSP2\tselection\t0\t0\t0\tGig\tSet 1\tPian%C3%B3 5%25\xf7",
        ),
        (Frame("error", ("", "a+b\t\x7f", "")), b"\xf0\x7dMSP2\terror\t\ta+b%09%7F\t\xf7"),
    ],
)
def test_known_frames_both_ways(frame, expected):
    assert wire(frame) == expected
    assert parse(expected) == [frame]


@given(st.lists(frames, max_size=4), st.lists(st.integers(0)), st.data())
def test_splits_joins_and_real_time_bytes_lose_nothing(sent, cuts, data):
    stream = bytearray(b"".join(map(wire, sent)))
    for byte in data.draw(st.lists(st.integers(0xF8, 0xFF), max_size=5)):
        stream.insert(data.draw(st.integers(0, len(stream))), byte)
    assert parse(*split(stream, cuts)) == sent


@given(st.lists(st.binary(max_size=20) | st.just(PREFIX)), frames, st.lists(st.integers(0)))
def test_a_frame_survives_whatever_came_before(noise, frame, cuts):
    stream = b"".join(noise) + wire(frame)
    assert parse(stream)[-1] == frame
    assert parse(*split(stream, cuts)) == parse(stream)


@given(frames, st.integers(0), st.sampled_from([b"", b"\x90\x3c\x40", b"\xf1\x00"]))
def test_a_cut_frame_is_reported_and_never_taken(frame, at, interruption):
    whole = wire(frame)
    cut = whole[: len(PREFIX) + at % (len(whole) - len(PREFIX))]
    damage = LostFrame("A frame from the profile was cut off.")
    assert parse(cut, interruption, wire(GOOD)) == [damage, GOOD]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"5%", "escaped"), (b"%G0", "escaped"), (b"\x01", "escaped"), (b"%C3", "UTF-8")],
)
def test_bad_text_is_damage(text, cause):
    (heard,) = parse(PREFIX + b"item\t" + text + b"\xf7")
    assert isinstance(heard, LostFrame)
    assert cause in heard.reason


def test_the_size_limit_is_exact_and_an_endless_frame_is_reported_once():
    room = MAX_FRAME_BYTES - len(encode("item", ""))
    assert parse(encode("item", "x" * room)) == [Frame("item", ("x" * room,))]
    oversized = LostFrame("A frame from the profile was over 65,536 bytes.")
    assert parse(encode("item", "x" * (room + 1))) == [oversized]
    assert parse(PREFIX, *[b"x" * 9999] * 99, b"\xf7", wire(GOOD)) == [oversized, GOOD]


def test_other_midi_is_not_ours():
    (heard,) = parse(b"\x90\x3c\x40\xf7\xf0\x7e\x7f\x06\x01\xf7\xc0\x01")
    assert isinstance(heard, OtherSysex)
