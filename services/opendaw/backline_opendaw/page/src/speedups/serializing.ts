// The stock writer allocates two buffers for every field, to learn its length. That is most of the
// cost of a save. This one writes the same bytes in place, and fills in each length afterwards.
import {Box, Fields, ObjectField} from "@opendaw/lib-box"
import {ByteArrayOutput, DataOutput} from "@opendaw/lib-std"

const FIELDS_HEADER = 0x464c4453

const writeFields = (output: ByteArrayOutput, fields: Fields): void => {
    const entries = Object.entries(fields).filter(([, field]) => !field.deprecated)
    output.writeInt(FIELDS_HEADER)
    output.writeShort(entries.length)
    for (const [key, field] of entries) {
        output.writeShort(Number(key))
        const lengthAt = output.position
        output.writeInt(0)
        const start = output.position
        field.write(output)
        const end = output.position
        output.position = lengthAt
        output.writeInt(end - start)
        output.position = end
    }
}

export const serializeInPlace = (): void => {
    for (const {prototype} of [Box, ObjectField]) {
        const stock = prototype.write
        prototype.write = function (this: Box, output: DataOutput): void {
            // A checksum is an output too, and cannot go back.
            if (output instanceof ByteArrayOutput) {writeFields(output, this.record())} else {stock.call(this, output)}
        }
    }
}
