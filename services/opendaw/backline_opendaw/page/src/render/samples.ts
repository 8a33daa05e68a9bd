// What a render must know of its samples before it reads any.
import {AudioFileBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {idOf} from "../editing/boxes"
import {sampleUrl} from "../loaders"
import {Refusal} from "../refusal"
import {Stored} from "./split/streams"

const DAMAGED = 422
const WASM_BYTES = 2 ** 32

const files = ({boxGraph}: Project) => boxGraph.boxes().filter(box => box instanceof AudioFileBox)

export const storedSamples = async (project: Project): Promise<Stored> => {
    const stored = new Map<string, number>()
    for (const file of files(project)) {
        const {ok, status, headers} = await fetch(sampleUrl(file.address.uuid), {method: "HEAD"})
        if (ok) {stored.set(idOf(file), Number(headers.get("X-Channels")))}
        if (status === DAMAGED) {
            throw new Refusal("conflict", `Nothing was written, because the stored audio of '${file.fileName.getValue().slice(0, 80)}' `
                + "is damaged. Import the original again, in any project, to mend it.")
        }
    }
    return stored
}

/** For the stock pass, which holds them all. */
export const requireRoomForSamples = (project: Project, stored: Stored, rate: number): void => {
    const bytes = files(project).reduce((sum, file) =>
        sum + file.endInSeconds.getValue() * rate * (stored.get(idOf(file)) ?? 0) * Float32Array.BYTES_PER_ELEMENT, 0)
    if (bytes > WASM_BYTES) {
        throw new Refusal("limit_exceeded", `The project's samples come to ${(bytes / 2 ** 30).toFixed(1)} GB, and this render would hold `
            + "them all in 4 GB. It does so for a script device or an amp's model: remove those. With neither, see the rack's log.")
    }
}
