import {UUID} from "@opendaw/lib-std"
import {AudioFileBox, SoundfontFileBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {sampleUrl, soundfontUrl} from "./loaders"

/** A sample in the workspace's store, as Python's `Sample` describes it. */
export type Sample = {id: string, name: string, seconds: number}

export type MissingAssets = {samples: Array<string>, soundfonts: Array<string>}

/** The project's box for a sample, made if need be. Call it inside an edit, and point at it. */
export const audioFileBox = ({boxGraph}: Project, {id, name, seconds}: Sample): AudioFileBox => {
    const uuid = UUID.parse(id)
    return boxGraph.findBox<AudioFileBox>(uuid).unwrapOrElse(() =>
        AudioFileBox.create(boxGraph, uuid, box => {
            box.fileName.setValue(name)
            box.endInSeconds.setValue(seconds)
        }))
}

/** The same for a soundfont in the workspace's store. */
export const soundfontFileBox = ({boxGraph}: Project, {id, name}: {id: string, name: string}): SoundfontFileBox => {
    const uuid = UUID.parse(id)
    return boxGraph.findBox<SoundfontFileBox>(uuid).unwrapOrElse(() =>
        SoundfontFileBox.create(boxGraph, uuid, box => box.fileName.setValue(name)))
}

const absent = async (
    boxes: ReadonlyArray<AudioFileBox | SoundfontFileBox>, url: (uuid: UUID.Bytes) => string
): Promise<Array<string>> => {
    const names: Array<string> = []
    for (const {address: {uuid}, fileName} of boxes) {
        const {ok} = await fetch(url(uuid), {method: "HEAD"})
        if (!ok) {names.push(fileName.getValue() || UUID.toString(uuid))}
    }
    return names.sort()
}

/** The names of the files that the project refers to and the workspace does not hold. */
export const missingAssets = async ({boxGraph}: Project): Promise<MissingAssets> => ({
    samples: await absent(boxGraph.boxes().filter(box => box instanceof AudioFileBox), sampleUrl),
    soundfonts: await absent(boxGraph.boxes().filter(box => box instanceof SoundfontFileBox), soundfontUrl)
})
