// A draft plays from shortly before its range. The engine strikes no note whose start it skips, so
// those that are held there are struck again.
import {ppqn} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {NoteRegionBoxAdapter, TrackType} from "@opendaw/studio-adapters"
import {
    AudioUnitBox, NoteEventBox, NoteEventCollectionBox, NoteRegionBox, PlayfieldDeviceBox, TrackBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {setValues} from "../editing/boxes"
import {inputBoxes, trackBoxes} from "../helpers"
import {withStableIds} from "../stable-ids"

const PURPOSE = 199

type Held = {pitch: number, velocity: number, cent: number, duration: ppqn}

/** With what is left of each. The engine itself finds its place in a note that repeats. */
const heldAt = ({optCollection, position, complete, loopOffset, loopDuration}: NoteRegionBoxAdapter, at: ppqn): Array<Held> =>
    optCollection.mapOr(({events}) => events.asArray(), [])
        .filter(note => note.playCount === 1 && note.position >= 0 && note.position < loopDuration)
        .flatMap(note => {
            const first = position - loopOffset + note.position
            const last = first + loopDuration * (Math.ceil((Math.min(at, complete) - first) / loopDuration) - 1)
            const {pitch, velocity, cent} = note, duration = Math.round(last + note.duration - at)
            return last >= position && duration > 0 ? [{pitch, velocity, cent, duration}] : []
        })

const strike = (unit: AudioUnitBox, notes: Array<Held>, position: ppqn): void => {
    const {graph} = unit, length = Math.max(...notes.map(({duration}) => duration))
    const index = trackBoxes(unit).length
    const lane = TrackBox.create(graph, UUID.generate(), box => {
        setValues(box, {index, type: TrackType.Notes})
        box.tracks.refer(unit.tracks)
        box.target.refer(unit)
    })
    const collection = NoteEventCollectionBox.create(graph, UUID.generate())
    NoteRegionBox.create(graph, UUID.generate(), box => {
        setValues(box, {position, duration: length, loopDuration: length})
        box.regions.refer(lane.regions)
        box.events.refer(collection.owners)
    })
    notes.forEach(note => NoteEventBox.create(graph, UUID.generate(), box => {
        setValues(box, note)
        box.events.refer(collection.events)
    }))
}

/** Call it inside an edit that will be undone. A drum is not held, however long its note. */
export const strikeHeldNotes = (project: Project, start: ppqn): void => {
    const at = Math.ceil(start)
    for (const unit of project.rootBoxAdapter.audioUnits.adapters()) {
        const held = unit.tracks.values().filter(lane => lane.enabled.getValue())
            .flatMap(lane => lane.regions.collection.asArray())
            .flatMap(region => region.isNoteRegion() && !region.mute ? heldAt(region, at) : [])
        if (held.length > 0 && !(inputBoxes(unit.box)[0] instanceof PlayfieldDeviceBox)) {
            withStableIds(unit.box, PURPOSE, () => strike(unit.box, held, at))
        }
    }
}
