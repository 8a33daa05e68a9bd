import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"

/**
 * Gives the boxes that `make` creates ids that follow from the owner's and from `purpose`, a
 * number below 256. Ids are in a track's cache key, and they decide the order of the mix's sums.
 */
export const withStableIds = (owner: Box, purpose: number, make: () => void): void => {
    const {generate} = UUID
    let count = 0
    const derive = (): UUID.Bytes => {
        const id = owner.address.uuid.slice()
        id[13] ^= purpose
        id[14] ^= ++count & 255
        id[12] ^= count >> 8
        return owner.graph.findBox(id).isEmpty() ? id : generate()
    }
    // The engine's own factories take no id.
    Object.assign(UUID, {generate: derive})
    try {
        make()
    } finally {
        Object.assign(UUID, {generate})
    }
}
