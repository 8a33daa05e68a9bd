// What a built-in device is made of. Its classes are stored in the song as text, so their bodies
// may use nothing but `sampleRate`, `Math` and the classes that the device lists as its `parts`.
declare const sampleRate: number

export type Stereo = [Float32Array, Float32Array]
export type Block = {s0: number, s1: number}
export type Io = {src: Stereo, out: Stereo}

export type BuiltIn = {
    kind: "instrument" | "effect"
    description: string
    /** Lines for the engine, such as `@param rate 1 0.1 10 exp Hz`. */
    declarations: Array<string>
    processor: Function
    parts?: Array<Function>
}

/** A state-variable filter, which stays stable while it is swept. */
export class SweptFilter {
    low = 0
    band = 0
    high = 0
    first = 0
    second = 0
    slope = 0
    damping = 1
    scale = 1

    tune(hz: number, q: number): void {
        this.slope = Math.tan(Math.PI * Math.min(hz / sampleRate, 0.45))
        this.damping = 1 / q
        this.scale = 1 / (1 + this.slope * (this.slope + this.damping))
    }

    /** Gives the low-passed value, and leaves the others in `band` and `high`. */
    run(input: number): number {
        // The offset keeps a dying signal out of the slow, denormal numbers.
        this.high = (input + 1e-20 - (this.damping + this.slope) * this.first - this.second) * this.scale
        this.band = this.slope * this.high + this.first
        this.first = this.slope * this.high + this.band
        this.low = this.slope * this.band + this.second
        this.second = this.slope * this.band + this.low
        return this.low
    }
}
