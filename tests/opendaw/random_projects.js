// Seeded random projects and edits. It runs after the prelude in engine_studio.py.
let state = argument.seed
const random = () => (state = Math.imul(state ^ state >>> 15, 0x2c1b3c6d) + 0x297a2d39 >>> 0) / 2 ** 32
const between = (low, high) => low + (high - low) * random()
const pick = list => list[Math.floor(random() * list.length)]
const times = (low, high, make) => Array.from({length: Math.floor(between(low, high + 1))}, make)
const chance = share => random() < share
times(8, 8, random)

const LENGTH = 3840
const master = project.primaryAudioUnitBox
const boxes = name => boxGraph.boxes().filter(box => box.name === name)
const input = unit => h.inputBoxes(unit)[0]
const isBus = unit => input(unit).name === "AudioBusBox"
// Audio flows only towards a higher index, so there are no loops.
const rank = unit => unit === master ? 1000 : unit.index.getValue() + (isBus(unit) ? 100 : 0)
const units = () => h.allAUBoxes(project).sort((a, b) => rank(a) - rank(b))
const tracks = () => units().filter(unit => !isBus(unit))
const busesAfter = unit => units().filter(other => isBus(other) && rank(other) > rank(unit))
const file = () => DAW_assets.audioFileBox(project, pick(argument.samples))
const leaves = vertex => vertex.fields().flatMap(field => field.getValue ? [field] : leaves(field))
const parameters = box => leaves(box).map(field => project.parameterFieldAdapters.opt(field.address))
    .filter(found => found.nonEmpty()).map(found => found.unwrap())
const devices = unit => [input(unit), ...h.effectBoxes(unit), ...h.midiEffectBoxes(unit)]
const EFFECTS = ["Autotune", "Compressor", "Convolver", "Crusher", "DattorroReverb", "Delay", "Fold",
    "FrequencySplit", "Maximizer", "Revamp", "Reverb", "StereoTool", "Tidal", "Vocoder", "Waveshaper"]

const note = owner => api.createNoteEvent({
    owner, position: 240 * Math.floor(between(0, 14)), duration: 240 * Math.floor(between(1, 6)),
    pitch: pick([48, 55, 60, 62]), velocity: between(0.4, 1), chance: pick([100, 100, 60])
})

const addTrack = () => {
    const kind = pick(["Vaporisateur", "Vaporisateur", "Neon", "Cubed", "Nano", "Playfield", "Tape"])
    if (kind === "Tape") {return tape(pick(argument.samples), 240 * Math.floor(between(0, 8)))}
    const attachment = kind === "Nano" ? file() : kind !== "Playfield" ? undefined : [48, 55, 57, 60].map(note => {
        const {id, name, seconds} = pick(argument.samples)
        return {note, uuid: DAW_UUID.parse(id), name, durationInSeconds: seconds, exclude: false}
    })
    const made = api.createInstrument(DAW_InstrumentFactories[kind], {attachment})
    made.audioUnitBox.volume.setValue(between(-18, -6))
    const owner = api.createNoteRegion({trackBox: made.trackBox, position: 0, duration: LENGTH})
    times(4, 10, () => note(owner))
}

const addEffect = unit => {
    const name = pick(EFFECTS), device = effect(unit, name)
    if (name === "Convolver") {device.file.refer(file())}
}

const automate = (unit, field) => {
    if (field.pointerHub.nonEmpty()) {return}
    const lane = api.createAutomationTrack(unit, field)
    const events = make("ValueEventCollectionBox")
    make("ValueRegionBox", box => {
        box.duration.setValue(LENGTH)
        box.loopDuration.setValue(LENGTH)
        box.events.refer(events.owners)
        box.regions.refer(lane.regions)
    })
    times(2, 4, (_, at) => make("ValueEventBox", box => {
        box.position.setValue(at * 900)
        box.value.setValue(between(0.25, 0.8))
        box.events.refer(events.events)
    }))
}

const toggle = field => field?.setValue(!field.getValue())

const EDITS = {
    fader: () => pick(units()).volume.setValue(between(-18, 0)),
    pan: () => pick(units()).panning.setValue(between(-1, 1)),
    mute: () => toggle(pick(tracks()).mute),
    solo: () => toggle(pick(units().slice(0, -1)).solo),
    track: addTrack,
    delete: () => tracks().length > 3 && pick(tracks()).delete(),
    note: () => boxes("NoteRegionBox").length && note(pick(boxes("NoteRegionBox"))),
    pitch: () => pick(boxes("NoteEventBox"))?.pitch.setValue(pick([50, 57, 64])),
    effect: () => addEffect(pick(units())),
    arpeggio: () => api.insertEffect(pick(tracks()).midiEffects,
        DAW_EffectFactories[pick(["Arpeggio", "Velocity", "Zeitgeist", "Pitch"])]),
    bypass: () => toggle(pick(devices(pick(units().slice(0, -1)))).enabled),
    parameter: () => pick(parameters(pick(devices(pick(units())))))?.setUnitValue(between(0.2, 0.8)),
    point: () => pick(boxes("ValueEventBox"))?.value.setValue(between(0.2, 0.8)),
    automation: () => {
        const unit = pick(units()), found = pick(parameters(pick(devices(unit))))
        if (found) {automate(unit, found.field)}
    },
    ride: () => {
        const unit = pick(units()), gains = h.sendBoxes(unit).map(send => send.sendGain)
        automate(unit, pick([unit.volume, unit.volume, unit.panning, unit.mute, ...gains]))
    },
    output: () => {
        const unit = pick(units().slice(0, -1))
        unit.output.refer(input(pick(busesAfter(unit))).input)
    },
    send: () => {
        const unit = pick(units().slice(0, -1)), index = h.sendBoxes(unit).length
        make("AuxSendBox", box => {
            box.index.setValue(index)
            box.routing.setValue(pick([0, 1]))
            box.sendGain.setValue(between(-18, 0))
            box.audioUnit.refer(unit.auxSends)
            box.targetBus.refer(input(pick(busesAfter(unit))).input)
        })
    },
    sidechain: () => {
        const unit = pick(units().slice(1)), key = pick(units().filter(other => rank(other) < rank(unit)))
        const device = effect(unit, pick(["Compressor", "Gate"]))
        device.threshold.setValue(between(-45, -25))
        const pads = input(key).name === "PlayfieldDeviceBox" ? h.sampleBoxes(input(key)) : []
        device.sideChain.refer(pick([key, key, input(key), h.effectBoxes(key)[0] ?? key, ...pads]))
    },
    tempo: () => project.timelineBox.bpm.setValue(between(110, 170)),
    tuning: () => project.rootBox.baseFrequency.setValue(between(430, 450)),
    repeat: () => boxes("MarkerBox").length === 0 && [marker(0, "A", 2), marker(1000, "B", 1)]
}

// Each is a transaction of its own, since a new box is listed only once that has ended.
const apply = name => project.editing.modify(() => EDITS[name]())

const build = () => {
    project.editing.modify(() => times(1, 2, (_, at) => bus().index.setValue(50 + at)))
    const plan = {track: [3, 5], effect: [3, 6], arpeggio: [0, 1], output: [1, 2], send: [1, 3], sidechain: [1, 2],
        parameter: [4, 8], automation: [1, 3], ride: [1, 3], pan: [1, 2], repeat: [0, 1]}
    Object.entries(plan).forEach(([name, [low, high]]) => times(low, high, () => apply(name)))
    project.editing.modify(() => addEffect(master))
}
