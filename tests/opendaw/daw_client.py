"""One project on a running rack, as an agent uses it."""

import numpy as np
import pytest
import soundfile

from tests.support.rack import SHARED_DATA

RATE = 48_000
TONE_DB = -15.05
OD_FILES = SHARED_DATA / "opendaw"
EVERYTHING = ["regions", "params", "pads", "automation", "clips"]

needs_od_files = pytest.mark.skipif(not OD_FILES.is_dir(), reason="needs openDAW's own .od files")


class Song:
    """`song.mix(...)` calls daw_mix on this project, and `song.refused("mix", ...)` must fail."""

    def __init__(self, rack, name="", action="new", **arguments):
        self.rack = rack
        self.opened = rack.call("daw_project", action=action, name=name, **arguments)
        self.name = self.opened["project"]

    def __getattr__(self, tool):
        def call(**arguments):
            reply = self.rack.call(f"daw_{tool.rstrip('_')}", project=self.name, **arguments)
            assert reply["project"] == self.name
            return reply

        return call

    def refused(self, tool, **arguments):
        """The error of a call that must also leave the song and its history as they were."""
        before = self.state(), self.history(action="list")
        error = self.rack.error(f"daw_{tool}", project=self.name, **arguments)
        assert (self.state(), self.history(action="list")) == before
        assert error["outcome"] in ("refused", "not_sent")
        return error

    def state(self):
        song = self.read(include=EVERYTHING)
        played = [track["name"] for track in song["tracks"] if track["kind"] == "instrument"]
        return song, self.notes_read(targets=played, format="text") if played else None

    def add(self, name, sound, **part):
        self.tracks(items=[{"name": name, "sound": sound}])
        return self.write(name, **part) if part else None

    def tone(self, track="Tone", hz=1000, seconds=2.0, **item):
        """Places a sine whose RMS level is TONE_DB, and gives its region's address."""
        file = write_tone(self.rack.workspace / f"{hz}-{seconds}.wav", hz, seconds)
        return self.audio(items=[{"file": file, "track": track, **item}])["regions"][0]["address"]

    def write(self, target, **part):
        return self.notes_write(parts=[{"target": target, **part}])

    def text(self, target):
        return self.notes_read(targets=[target], format="text")["parts"][0]["notes"]

    def track(self, name):
        return self.read(select=[name], include=EVERYTHING)["tracks"][0]

    def regions(self, track):
        return {each["address"]: each["range"] for each in self.track(track).get("regions", [])}

    def region_op(self, region, op, **arguments):
        return self.__getattr__("regions")(ops=[{"region": region, "op": op, **arguments}])[
            "regions"
        ]

    def device_op(self, track, op, **arguments):
        return self.devices(ops=[{"track": track, "op": op, **arguments}])

    def reopened(self):
        """A second project, read from this one's .od file."""
        self.rack.call("daw_project", action="save", project=self.name, path=f"{self.name} copy.od")
        return Song(self.rack, action="open", path=f"{self.name} copy.od")

    def hear(self, tail_s=0, **output):
        """The render's frames, as floats that hold any level."""
        reply = self.render(outputs=[{"bits": 32, **output}], tail_s=tail_s)
        return self.frames(reply["outputs"][0])

    def frames(self, output):
        frames, rate = soundfile.read(self.rack.workspace / output["path"], dtype="float32")
        assert rate == output["rate"]
        return frames


def during(frames, start_s, end_s):
    return frames[round(start_s * RATE) : round(end_s * RATE)]


def write_tone(path, hz=1000, seconds=1.0, rate=RATE, peak=0.25):
    tone = peak * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)
    soundfile.write(path, tone, rate)
    return path.name


def onsets(frames, gap_s=0.05):
    """The times at which sound starts after a silence."""
    loud = np.flatnonzero(np.abs(frames[:, 0]) > 1e-3)
    return list(loud[np.diff(loud, prepend=-RATE) > gap_s * RATE] / RATE)


def level_db(frames, start_s=0, end_s=None):
    """The RMS level of the left channel."""
    left = during(frames, start_s, len(frames) / RATE if end_s is None else end_s)[:, 0]
    return 10 * np.log10(np.mean(left.astype(float) ** 2) + 1e-20)


def pitch_hz(frames, start_s, end_s):
    left = during(frames, start_s, end_s)[:, 0]
    return np.argmax(np.abs(np.fft.rfft(left * np.hanning(len(left)), 4 * RATE))) / 4


def near(level, within=0.1):
    return pytest.approx(level, abs=within)
