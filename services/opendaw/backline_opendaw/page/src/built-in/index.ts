// The devices that Backline adds to openDAW's. Each is a script device whose code is stored in the
// song, so a song keeps its sound when these sources change, and also plays in the openDAW app.
import {Box} from "@opendaw/lib-box"
import {ApparatDeviceBox, WerkstattDeviceBox} from "@opendaw/studio-boxes"
import {EFFECTS} from "./effects"
import {NOISE} from "./noise"
import {BuiltIn} from "./processor"
import {SAMPLED} from "./sampled"

export const BUILT_INS: Record<string, BuiltIn> = {...EFFECTS, Noise: NOISE, Sampled: SAMPLED}

const MARK = /^\/\/ @\w+ js \d+ \d+\n\/\/ @backline (\w+)\n/

export const builtInCode = (type: string): string => {
    const {declarations, parts = [], processor} = BUILT_INS[type]
    return [
        ...[`@backline ${type}`, `@label ${type}`, ...declarations].map(line => `// ${line}`),
        ...parts.map(part => `const ${part.name} = ${part};`),
        `const Processor = ${processor};`
    ].join("\n")
}

/** The type of the built-in device that the box is, if it is one. */
export const builtInType = (box: Box): string | undefined => {
    if (!(box instanceof ApparatDeviceBox || box instanceof WerkstattDeviceBox)) {return undefined}
    const type = MARK.exec(box.code.getValue())?.[1] ?? ""
    const kind = box instanceof ApparatDeviceBox ? "instrument" : "effect"
    return Object.hasOwn(BUILT_INS, type) && BUILT_INS[type].kind === kind ? type : undefined
}
