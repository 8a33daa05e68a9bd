import {UUID} from "@opendaw/lib-std"
import {AudioFileBox, SoundfontFileBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {sampleUrl} from "./loaders"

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

const names = (boxes: ReadonlyArray<AudioFileBox | SoundfontFileBox>): Array<string> =>
    boxes.map(box => box.fileName.getValue() || UUID.toString(box.address.uuid)).sort()

/** The names of the files that the project refers to and the workspace does not hold. */
export const missingAssets = async ({boxGraph}: Project): Promise<MissingAssets> => {
    const boxes = boxGraph.boxes()
    const absent: Array<AudioFileBox> = []
    for (const box of boxes.filter(box => box instanceof AudioFileBox)) {
        const {ok} = await fetch(sampleUrl(box.address.uuid), {method: "HEAD"})
        if (!ok) {absent.push(box)}
    }
    return {
        samples: names(absent),
        soundfonts: names(boxes.filter(box => box instanceof SoundfontFileBox))
    }
}
