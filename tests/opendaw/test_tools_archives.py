"""DAWproject files as other programs write them, and archives that are damaged or dangerous."""

import random
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from backline_opendaw.interchange.dawproject.clips import Arrangement
from backline_opendaw.interchange.dawproject.importing import DawProjectFile
from backline_opendaw.interchange.dawproject.timing import Window
from backline_opendaw.project.archives import MB
from backline_service.errors import RackError
from backline_service.workspace import Workspace
from tests.opendaw.daw_client import Song, during, write_tone
from tests.opendaw.engine_studio import level_db, pitches

NOTE = '<Notes><Note time="0" duration="1" channel="0" key="60"/></Notes>'
AUDIO = '<Audio duration="1" channels="1" sampleRate="48000"><File path="{}"/></Audio>'
TONE = AUDIO.format("audio/Tone.wav")
FOREIGN = f"""
<Clips>
  <Clip name="Riff" time="4" duration="4" playStart="0" loopStart="1" loopEnd="3"><Notes id="n">
    <Note time="0" duration="1" channel="0" key="60" vel="1"/>
    <Note time="1" duration="4" channel="0" key="62" vel="1"/>
  </Notes></Clip>
  <Clip name="Alias" time="7" duration="1" reference="n"/>
  <Clip time="0" duration="4" fadeOutTime="1"><Warps timeUnit="beats" contentTimeUnit="seconds">
    {TONE}<Warp time="0" contentTime="0"/><Warp time="4" contentTime="1"/>
  </Warps></Clip>
</Clips>
<Points><Target parameter="cutoff"/><RealPoint time="0" value="1"/></Points>"""


def project(lanes, bus="", head=""):
    return f"""{head}<Project version="1.0"><Application name="Other" version="1"/>
      <Transport><Tempo unit="bpm" value="120"/></Transport>
      <Structure>
        <Track name="Folder" contentType="tracks">
          <Channel id="group" role="master" destination="out">{bus}</Channel>
          <Track id="t" name="Both" contentType="notes audio">
            <Channel role="regular" destination="group">
              <Devices><Vst3Plugin deviceName="Big Verb" deviceRole="audioFX"/></Devices>
              <Volume unit="decibel" value="-6"/>
            </Channel>
          </Track>
        </Track>
        <Track name="Master"><Channel id="out" role="master"/></Track>
      </Structure>
      <Arrangement><Lanes timeUnit="beats"><Lanes track="t">{lanes}</Lanes></Lanes></Arrangement>
    </Project>"""


def archive(folder, members, name="made.dawproject", method=ZIP_DEFLATED):
    with ZipFile(folder / name, "w", method) as file:
        for member, content in members.items():
            file.writestr(member, content)
    return name


def test_loops_links_groups_and_warps_from_another_program(song):
    folder = song.rack.workspace
    tone = (folder / write_tone(folder / "foreign.wav")).read_bytes()
    text = "\ufeff" + project(FOREIGN).replace("\n", "\r\n")
    name = archive(folder, {"project.xml": text.encode(), "Audio\\tone.wav": tone})

    reply = song.import_(files=[name])

    kinds = {track["name"]: track["kind"] for track in reply["tracks"]}
    assert kinds == {"Folder": "bus", "Both": "instrument", "Both 2": "audio"}
    assert all(words in reply["warnings"][0] for words in ("'Big Verb'", "Automation of"))
    song.add("Same", "keys", notes="2|1 C4 1/4 v127\n2|2 D4 1/2\n2|4 C4+D4 1/4")
    assert song.text("Both") == song.text("Same")
    frames = song.hear(tracks=["Folder"])
    assert pitches(during(frames, 0.4, 1.4)) == [1000]
    assert level_db(during(frames, 0.4, 1.4)) == pytest.approx(-21, abs=1)
    # A straight fade is from 0.6 to 0.2 of the way up here.
    faded = level_db(during(frames, 1.7, 1.9)) - level_db(during(frames, 0.4, 1.4))
    assert faded == pytest.approx(-7.6, abs=0.5)

    copy = Song(song.rack, action="open", path=song.export(format="dawproject")["path"])
    again = copy.hear(tracks=["Folder"])
    assert level_db(during(again - frames, 2.1, 4)) < -80
    # A stretch's phase differs between copies of a region.
    for span in ((0.4, 1.4), (1.7, 1.9)):
        assert pitches(during(again, *span)) == [1000]
        wanted = level_db(during(frames, *span))
        assert level_db(during(again, *span)) == pytest.approx(wanted, abs=0.5)


def test_standard_effects_and_fader_automation_are_heard(song):
    folder = song.rack.workspace
    tone = (folder / write_tone(folder / "foreign.wav", 880)).read_bytes()
    effects = """
      <Equalizer deviceName="EQ+" deviceRole="audioFX"><Band type="bell">
        <Freq unit="semitones" value="81"/><Gain unit="decibel" value="-9"/>
      </Band></Equalizer>
      <Compressor deviceName="Squash" deviceRole="audioFX">
        <Enabled value="false"/><Attack unit="seconds" value="0.02"/>
        <Ratio unit="percent" value="75"/>
      </Compressor>"""
    lanes = f"""<Clips><Clip time="0" duration="2">{TONE}</Clip></Clips>
      <Points unit="linear"><Target parameter="v"/>
        <RealPoint time="0" value="1"/><RealPoint time="1" value="0.25"/>
      </Points>"""
    text = (
        project(lanes)
        .replace("<Devices>", f"<Devices>{effects}")
        .replace("<Volume", '<Volume id="v"')
    )

    song.import_(files=[archive(folder, {"project.xml": text, "audio/Tone.wav": tone})])

    frames = song.hear()
    levels = [level_db(during(frames, start, start + 0.3)) for start in (0.1, 0.6)]
    assert levels == pytest.approx([-15.05 - 9, -15.05 - 9 - 12.04], abs=0.1)
    squash = song.params(get=["Both/Squash.attack", "Both/Squash.ratio"])
    assert squash["values"] == {"Both/Squash.attack": 20, "Both/Squash.ratio": 4}


def clip(attributes, content=NOTE):
    return {"project.xml": project(f"<Clips><Clip {attributes}>{content}</Clip></Clips>")}


LOOP = '<Sends><Send destination="group"><Volume unit="linear" value="1"/></Send></Sends>'
BAD = {
    "a path outside itself": {"project.xml": project(""), "../../outside.txt": "x"},
    "outside itself": clip('time="0" duration="1"', AUDIO.format("/outside.wav")),
    "outside the workspace": clip(
        'time="0" duration="1"', AUDIO.format('../x.wav" external="true')
    ),
    "'audio/Tone.wav' is missing": clip('time="0" duration="1"', TONE),
    "'Tone.wav'": clip('time="0" duration="1"', TONE) | {"audio/Tone.wav": "not audio"},
    "'project.xml' is missing": {"other.xml": ""},
    "cannot be read": {"project.xml": project("")[:-30]},
    "DOCTYPE": {"project.xml": project("", head='<!DOCTYPE a [<!ENTITY b "c">]>')},
    "has the time 'NaN'": clip('time="NaN" duration="1"'),
    "past the end": clip('time="1e9" duration="1"'),
    "too large": clip('time="0" duration="9999" loopEnd="1e-9"'),
    "refers to itself": clip(
        'time="0" duration="1"', '<Clips id="c"><Clip time="0" duration="1" reference="c"/></Clips>'
    ),
    "routing loop": {"project.xml": project("", bus=LOOP)},
}


@pytest.fixture(scope="module")
def target(daw_rack):
    return Song(daw_rack)


@pytest.mark.parametrize("words", BAD)
def test_a_bad_dawproject_changes_nothing(target, words):
    name = archive(target.rack.workspace, BAD[words])

    error = target.refused("import", files=[name])

    assert words in error["message"] and error["code"] != "internal"


def test_a_bad_archive_makes_no_project(daw_rack):
    folder = daw_rack.workspace
    with (
        ZipFile(folder / "bomb.odb", "w", ZIP_DEFLATED) as file,
        file.open("project.od", "w") as member,
    ):
        for _ in range(260):
            member.write(bytes(MB))
    whole = (
        folder / archive(folder, {"version": "1", "project.od": "junk"}, "junk.odb")
    ).read_bytes()
    (folder / "cut.odb").write_bytes(whole[:-30])
    cases = {
        "bomb.odb": "expands to 260 MB",
        "junk.odb": "openDAW cannot open",
        "cut.odb": "damaged",
        archive(folder, {"version": "2"}, "newer.odb"): "newer openDAW",
        archive(folder, {"version": "1"}, "bzip.odb", ZIP_BZIP2): "other than Deflate",
        archive(folder, {"samples/../../x": ""}, "outside.odb"): "outside itself",
        archive(folder, BAD["routing loop"]): "routing loop",
    }
    before = daw_rack.call("daw_project", action="list")

    for name, words in cases.items():
        assert words in daw_rack.error("daw_project", action="open", path=name)["message"]

    assert daw_rack.call("daw_project", action="list") == before
    assert not any((folder / ".backline").glob("unpacking/*"))


def test_random_damage_gives_a_reading_or_a_clear_error(tmp_path):
    pick, workspace = random.Random(7), Workspace(tmp_path)
    pieces, outcomes = project(FOREIGN).split('"'), set()
    for turn in range(400):
        changed = list(pieces)
        for index in pick.sample(range(1, len(pieces), 2), 2):
            changed[index] = pick.choice(
                ["", "0", "-3", "0.3", "1e12", "-1e12", "inf", "seconds", "n"]
            )
        path = tmp_path / archive(tmp_path, {"project.xml": '"'.join(changed)})
        if turn % 2:
            content = bytearray(path.read_bytes())
            content[pick.randrange(len(content))] = pick.randrange(256)
            path.write_bytes(content)
        try:
            file = DawProjectFile(path, workspace)
            played = Arrangement(file.root, Window(file.timeline.tempo), file.losses)
            takes = [take for each in played.takes.values() for take in each]
            assert all(
                0 <= take.start < take.end and np.isfinite(take.warp).all() for take in takes
            )
            outcomes.add("read")
        except RackError as error:
            outcomes.add(error.code)
    assert outcomes == {"read", "invalid_argument", "limit_exceeded"}
