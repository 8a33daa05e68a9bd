"""What each release stored opens whole today, and its song sounds as it did."""

import json

import numpy as np
import pytest
import soundfile

from tests.released import stored_workspace as stored
from tests.support.rack import REPOSITORY

RELEASES = sorted(path for path in (REPOSITORY / "releases").iterdir() if path.is_dir())
# Room for another processor's rounding. A fader that is 0.1 dB off leaves far more.
NULL_DBFS = -100


def differences(then, now, where):
    """What `now` lacks or has changed. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key), f"{where}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{where} was {then!r:.200} and is {now!r:.200}"


def changes_in_sound(recorded, anew):
    (then, rate), (now, rate_now) = soundfile.read(recorded), soundfile.read(anew)
    assert np.abs(then).max() > 0.05, "a null against silence shows nothing"
    if (then.shape, rate) != (now.shape, rate_now):
        yield f"sound: {then.shape} at {rate} Hz is now {now.shape} at {rate_now} Hz"
    elif (peak := np.abs(now - then).max()) > 10 ** (NULL_DBFS / 20):
        yield f"sound: the null test leaves a peak of {20 * np.log10(peak):.1f} dBFS"


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_workspace_opens_whole_and_sounds_the_same(release, tmp_path):
    workspace = stored.unpack(release / stored.ARCHIVE, tmp_path / "workspace")
    assert not (workspace / ".backline" / "render-cache").exists()
    # Out of the rack's reach, so that it cannot be given back as the new render.
    recorded = (workspace / stored.RENDER).rename(tmp_path / "recorded.flac")
    faults = []
    with stored.whole_rack(workspace) as rack:
        for topic, calls in json.loads((release / stored.ANSWERS).read_bytes()).items():
            for call in calls:
                answer = stored.finished(rack, call["tool"], call["arguments"])
                where = f"{topic}: {call['tool']}"
                if "error" in answer:
                    faults.append(f"{where} failed: {answer['error']['message']}")
                    break
                faults += differences(call["answer"], answer, where)
                if topic == "sound":
                    faults += changes_in_sound(recorded, workspace / answer["outputs"][0]["path"])
    assert not faults, "\n".join(faults)
