// Moves that the engine has no message for, written as automation on the copy that is rendered.
import {Box} from "@opendaw/lib-box"
import {clampUnit, UUID} from "@opendaw/lib-std"
import {TrackType} from "@opendaw/studio-adapters"
import {AudioUnitBox, GateDeviceBox, TrackBox, ValueRegionBox, VaporisateurDeviceBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {builtInType} from "../built-in"
import {effectBoxes, inputBoxes, trackBoxes} from "../helpers"
import {collect, stretchesOf} from "./automation"
import {fieldAt, setValues, tagsOf, typeOf} from "./boxes"
import {mappingsOf} from "./parameters"

type Stretches = ReturnType<typeof stretchesOf>

/** By instrument and controller: the parameters that it moves, and how far for one of its own units. */
const WIRING: Record<string, Record<string, Record<string, number>>> = {
    Sampled: {"@bend": {"@tune": 100}, "@modulation": {"@vibrato": 50}},
    Vaporisateur: {
        "@bend": {"oscillators.0.tune": 100, "oscillators.1.tune": 100},
        "@modulation": {"lfo.targetTune": 50 / 1200}
    },
    Neon: {"@bend": {tune: 100}},
    Cubed: {"@bend": {tuning: 100}}
}
const VIBRATO_HZ = 5.5

const numberAt = (box: Box, path: string) => fieldAt(box, path).getValue() as number

const laneOn = (box: Box, path: string): TrackBox | undefined => fieldAt(box, path).pointerHub.incoming()
    .map(({box}) => box).find(box => box instanceof TrackBox)

const movesOf = (lane: TrackBox | undefined): Stretches =>
    lane?.enabled.getValue() ? stretchesOf(lane).filter(({points}) => points.length > 0) : []

const addLane = (project: Project, unit: AudioUnitBox, box: Box, path: string, stretches: Stretches): void => {
    const lane = TrackBox.create(project.boxGraph, UUID.generate(), lane => {
        setValues(lane, {type: TrackType.Value, index: trackBoxes(unit).length})
        lane.tracks.refer(unit.tracks)
        lane.target.refer(fieldAt(box, path) as never)
    })
    for (const {points, ...span} of stretches) {
        const {owners} = collect(project, points)
        ValueRegionBox.create(project.boxGraph, UUID.generate(), region => {
            setValues(region, span)
            region.events.refer(owners)
            region.regions.refer(lane.regions)
        })
    }
}

/** Adds the track's bend and modulation to its instrument's settings. Each step is a transaction. */
export const expressionSteps = (project: Project, unit: AudioUnitBox): Array<() => void> => {
    const source = effectBoxes(unit).find(box => builtInType(box) === "Expression" && box.enabled.getValue())
    const [instrument] = inputBoxes(unit)
    if (source === undefined || instrument === undefined) {return []}
    const wiring = Object.entries(WIRING[builtInType(instrument) ?? typeOf(instrument)] ?? {})
    return wiring.flatMap(([controller, targets]) => Object.entries(targets).map(([path, scale]) => () => {
        const moves = movesOf(laneOn(source, controller)), resting = numberAt(source, controller)
        if ((moves.length === 0 && resting === 0) || laneOn(instrument, path) !== undefined) {return}
        if (instrument instanceof VaporisateurDeviceBox && controller === "@modulation") {
            const {rate, targetTune, targetCutoff, targetVolume} = instrument.lfo
            if ([targetTune, targetCutoff, targetVolume].every(field => field.getValue() === 0)) {rate.setValue(VIBRATO_HZ)}
        }
        const from = mappingsOf(project, source, controller).valueMapping
        const to = mappingsOf(project, instrument, path).valueMapping
        const travel = (value: number) => clampUnit(to.x(numberAt(instrument, path) + scale * value))
        if (moves.length === 0) {return setValues(instrument, {[path]: to.y(travel(resting))})}
        addLane(project, unit, instrument, path, moves.map(stretch =>
            ({...stretch, points: stretch.points.map(([at, value, bend]) => [at, travel(from.y(value)), bend])})))
    }))
}

/** The song's tuning reaches only the engine's own instruments. */
export const followTuning = (project: Project, unit: AudioUnitBox): void => {
    const cents = 1200 * Math.log2(project.rootBox.baseFrequency.getValue() / 440)
    for (const box of inputBoxes(unit).filter(box => builtInType(box) === "Sampled")) {
        setValues(box, {"@tune": numberAt(box, "@tune") + cents})
    }
}

/**
 * A duck is an inverted gate, which starts shut and would fade the song in: its first moment gets
 * an instant attack. With its key gone it would duck itself, so it is bypassed.
 */
export const duckSteps = (project: Project, unit: AudioUnitBox): Array<() => void> => effectBoxes(unit)
    .filter(box => box instanceof GateDeviceBox).filter(gate => tagsOf(gate).duck === true)
    .map(gate => () => {
        if (gate.sideChain.isEmpty()) {return gate.enabled.setValue(false)}
        if (laneOn(gate, "attack") !== undefined) {return}
        const {valueMapping} = mappingsOf(project, gate, "attack")
        const points: Stretches[number]["points"] =
            [[0, valueMapping.x(0.01), null], [10, valueMapping.x(gate.attack.getValue()), null]]
        addLane(project, unit, gate, "attack", [{position: 0, duration: 20, loopOffset: 0, loopDuration: 20, points}])
    })
