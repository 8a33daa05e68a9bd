"""Builds small projects straight in the engine, for tests of the bridge and of rendering."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np
import soundfile

from backline_opendaw.engine.bridge import HeadlessDawBridge
from backline_opendaw.engine.samples import SampleStore
from backline_opendaw.render import Output, render
from backline_service.workspace import Workspace

RATE = 48_000
BEAT = 960
BAR = 4 * BEAT

NEW_PROJECT = """() => {
    const project = window.DAW = DAW_Project.new(DAW_env)
    const effects = DAW_HELPERS.effectBoxes(project.primaryAudioUnitBox)
    project.editing.modify(() => effects.forEach(box => box.delete()))
}"""
# What a test's script can use. The project is at 120 BPM, with its four-bar loop still on.
PRELUDE = """
const project = window.DAW, {api, boxGraph} = project, h = DAW_HELPERS
const make = (name, fill) => DAW_boxes[name].create(boxGraph, DAW_UUID.generate(), fill)
const id = unit => DAW_UUID.toString(unit.address.uuid)
const sine = notes => {
    const made = api.createInstrument(DAW_InstrumentFactories.Vaporisateur)
    const synth = made.instrumentBox
    synth.oscillators.fields()[0].waveform.setValue(0)
    synth.oscillators.fields()[1].volume.setValue(-Infinity)
    synth.release.setValue(0.01)
    made.audioUnitBox.volume.setValue(-12)
    for (const [position, duration, pitch] of notes) {
        const owner = api.createNoteRegion({trackBox: made.trackBox, position, duration})
        api.createNoteEvent({owner, position: 0, duration, pitch})
    }
    return made.audioUnitBox
}
const tape = (sample, position = 0) => {
    const made = api.createInstrument(DAW_InstrumentFactories.Tape)
    api.createNotStretchedRegion({
        boxGraph, position, targetTrack: made.trackBox,
        audioFileBox: DAW_assets.audioFileBox(project, sample),
        sample: {uuid: sample.id, name: sample.name, duration: sample.seconds, bpm: 0}
    })
    return made.audioUnitBox
}
const bus = () => {
    const unit = make("AudioUnitBox", box => {
        box.type.setValue("bus")
        box.index.setValue(99)
        box.collection.refer(project.rootBox.audioUnits)
        box.output.refer(project.primaryAudioBusBox.input)
    })
    make("AudioBusBox", box => {
        box.collection.refer(project.rootBox.audioBusses)
        box.output.refer(unit.input)
    })
    return unit
}
const effect = (unit, name) => api.insertEffect(unit.audioEffects, DAW_EffectFactories[name])
const script = (unit, body) => {
    const device = effect(unit, "Werkstatt")
    device.label.setValue("Mangler")
    device.code.setValue(`// @werkstatt js 1 1\\nclass Processor {process(io, block) {${body}}}`)
}
const marker = (position, label, plays) => make("MarkerBox", box => {
    box.track.refer(project.timelineBox.markerTrack.markers)
    box.position.setValue(position)
    box.label.setValue(label)
    box.plays.setValue(plays)
})
"""


@dataclass
class Studio:
    workspace: Workspace
    samples: SampleStore
    bridge: HeadlessDawBridge

    async def build(self, body, argument=None):
        """Runs `body` as one edit of a new project. Gives the .od bytes and what it returned."""
        await self.bridge.evaluate(NEW_PROJECT)
        return await self.edit(body, argument)

    async def edit(self, body, argument=None):
        """The same, for the project last built."""
        return await self.run(
            f"let made; project.editing.modify(() => {{made = (() => {{{body}}})()}}); return made",
            argument,
        )

    async def run(self, body, argument=None):
        """The same, outside any edit."""
        od, result = await self.bridge.evaluate(
            f"""argument => {{
                {PRELUDE}
                const result = (() => {{{body}}})()
                const bytes = new Uint8Array(project.toArrayBuffer())
                return [Array.from(bytes, b => b.toString(16).padStart(2, "0")).join(""), result]
            }}""",
            argument,
        )
        return bytes.fromhex(od), result

    def output(self, name, **options):
        return Output(self.workspace.root / name, **{"bits": 32} | options)

    async def render(self, project, *outputs, **options):
        return await render(self.bridge, self.workspace, project, outputs, **options)

    def leftovers(self):
        root = self.workspace.root
        return [*root.rglob(".partial*"), *root.glob(".backline/rendering/*")]


@asynccontextmanager
async def open_studio(folder, settings=None):
    workspace = Workspace(folder)
    samples = SampleStore(workspace)
    bridge = HeadlessDawBridge(samples, settings)
    try:
        yield Studio(workspace, samples, bridge)
    finally:
        await bridge.stop()


def audio(rendered, start=0.0, end=None):
    """The file's frames between two times."""
    frames, rate = soundfile.read(rendered.path, dtype="float32", always_2d=True)
    return frames[round(start * rate) : None if end is None else round(end * rate)]


def level_db(frames):
    return 10 * np.log10(np.mean(np.square(frames[:, 0], dtype=np.float64)) + 1e-30)


def pitches(frames, rate=RATE):
    """The frequencies, to the nearest hertz, of the peaks within 30 dB of the strongest."""
    spectrum = np.abs(np.fft.rfft(frames[:, 0] * np.hanning(len(frames)), 4 * rate))
    inner = spectrum[1:-1]
    peaks = (inner > spectrum[:-2]) & (inner >= spectrum[2:]) & (inner > spectrum.max() / 31)
    return [round((index + 1) / 4) for index in np.flatnonzero(peaks)]
