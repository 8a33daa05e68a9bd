import {Block, BuiltIn, Io, SweptFilter} from "./processor"

declare const sampleRate: number

class ChorusProcessor {
    set: Record<string, number> = {}
    lines = [0, 1].map(() => new Float32Array(16_384))
    written = 0
    phase = 0

    paramChanged(label: string, value: number): void {this.set[label] = value}

    process({src, out}: Io, {s0, s1}: Block): void {
        const {rate, depth, delay, mix} = this.set, perMs = sampleRate / 1000
        const dry = Math.sqrt(1 - mix), wet = Math.sqrt(mix), turn = 2 * Math.PI * rate / sampleRate
        for (let side = 0; side < 2; side++) {
            const line = this.lines[side], input = src[side], output = out[side]
            const lag = (frames: number) =>
                perMs * (delay + depth * (1 + Math.sin(this.phase + turn * frames + side * Math.PI / 2)) / 2)
            const first = lag(0), drift = (lag(s1 - s0) - first) / (s1 - s0)
            for (let at = s0, head = this.written; at < s1; at++, head++) {
                line[head & 16_383] = input[at]
                const place = head + 16_384 - first - drift * (at - s0), whole = Math.floor(place)
                const a = line[whole & 16_383], b = line[(whole + 1) & 16_383]
                output[at] = dry * input[at] + wet * (a + (place - whole) * (b - a))
            }
        }
        this.written = (this.written + s1 - s0) & 16_383
        this.phase = (this.phase + turn * (s1 - s0)) % (2 * Math.PI)
    }
}

class PhaserProcessor {
    set: Record<string, number> = {}
    /** For each side, six all-pass stages and the last output. */
    stages = [0, 1].map(() => new Float64Array(7))
    phase = 0

    paramChanged(label: string, value: number): void {this.set[label] = value}

    process({src, out}: Io, {s0, s1}: Block): void {
        const {rate, frequency, depth, feedback, mix} = this.set
        for (let side = 0; side < 2; side++) {
            const state = this.stages[side], input = src[side], output = out[side]
            const hz = frequency * 2 ** (depth * Math.sin(this.phase + side * Math.PI / 2))
            const slope = Math.tan(Math.PI * Math.min(hz / sampleRate, 0.45)), turn = (slope - 1) / (slope + 1)
            for (let at = s0; at < s1; at++) {
                let value = input[at] + feedback * state[6] + 1e-20
                for (let stage = 0; stage < 6; stage++) {
                    const passed = turn * value + state[stage]
                    state[stage] = value - turn * passed
                    value = passed
                }
                state[6] = value
                output[at] = (1 - mix) * input[at] + mix * Math.sqrt(1 - feedback * feedback) * value
            }
        }
        this.phase = (this.phase + 2 * Math.PI * rate * (s1 - s0) / sampleRate) % (2 * Math.PI)
    }
}

/** It compares the highs with the whole, so it acts alike on a quiet voice and a loud one. */
class DeEsserProcessor {
    set: Record<string, number> = {}
    detectors = [new SweptFilter(), new SweptFilter()]
    shelves = [new SweptFilter(), new SweptFilter()]
    highs = 0
    whole = 0
    gain = 1

    paramChanged(label: string, value: number): void {this.set[label] = value}

    process({src, out}: Io, {s0, s1}: Block): void {
        const {frequency, threshold, range} = this.set
        const limit = 10 ** (threshold / 10), floor = 10 ** (-range / 20)
        const follow = 1 / (0.002 * sampleRate), attack = 1 / (0.001 * sampleRate), release = 1 / (0.02 * sampleRate)
        for (const filter of this.detectors) {filter.tune(frequency, Math.SQRT1_2)}
        for (const filter of this.shelves) {filter.tune(0.8 * frequency, Math.SQRT1_2)}
        for (let at = s0; at < s1; at++) {
            let highs = 0, whole = 1e-9
            for (let side = 0; side < 2; side++) {
                this.detectors[side].run(src[side][at])
                highs += this.detectors[side].high ** 2
                whole += src[side][at] ** 2
            }
            this.highs += follow * (highs - this.highs)
            this.whole += follow * (whole - this.whole)
            const over = this.highs / (limit * this.whole), goal = over > 1 ? Math.max(floor, 1 / over) : 1
            this.gain += (goal < this.gain ? attack : release) * (goal - this.gain)
            for (let side = 0; side < 2; side++) {
                const shelf = this.shelves[side], low = shelf.run(src[side][at])
                out[side][at] = low + Math.sqrt(this.gain) * shelf.damping * shelf.band + this.gain * shelf.high
            }
        }
    }
}

/** Only the difference between left and right changes, so the sum in mono stays as it was. */
class WidthProcessor {
    set: Record<string, number> = {}
    cuts = [new SweptFilter(), new SweptFilter()]
    line = new Float32Array(4096)
    written = 0

    paramChanged(label: string, value: number): void {this.set[label] = value}

    process({src: [left, right], out}: Io, {s0, s1}: Block): void {
        const {width, spread, monoBelow} = this.set, [first, second] = this.cuts, lag = Math.round(0.013 * sampleRate)
        for (const filter of this.cuts) {filter.tune(monoBelow, Math.SQRT1_2)}
        for (let at = s0; at < s1; at++) {
            const middle = (left[at] + right[at]) / 2
            this.line[this.written] = middle
            first.run(width * (left[at] - right[at]) / 2 + spread * this.line[(this.written - lag) & 4095])
            second.run(first.high)
            this.written = (this.written + 1) & 4095
            out[0][at] = middle + second.high
            out[1][at] = middle - second.high
        }
    }
}

/** `bend` and `modulation` are handed to the track's instrument before a render. */
class ExpressionProcessor {
    goal = 1
    gain = -1

    paramChanged(label: string, value: number): void {
        if (label === "expression") {this.goal = value * value}
    }

    process({src, out}: Io, {s0, s1}: Block): void {
        if (this.gain < 0) {this.gain = this.goal}
        for (let at = s0; at < s1; at++) {
            this.gain += (this.goal + 1e-20 - this.gain) / (0.004 * sampleRate)
            out[0][at] = this.gain * src[0][at]
            out[1][at] = this.gain * src[1][at]
        }
    }
}

export const EFFECTS: Record<string, BuiltIn> = {
    Chorus: {
        kind: "effect",
        description: "Doubles the sound with a drifting copy on each side",
        declarations: [
            "@param rate 0.6 0.05 8 exp Hz", "@param depth 3 0 12 linear ms", "@param delay 12 1 30 linear ms",
            "@param mix 0.4"
        ],
        processor: ChorusProcessor
    },
    Phaser: {
        kind: "effect",
        description: "Sweeps three notches through the sound, up to depth octaves from frequency",
        declarations: [
            "@param rate 0.4 0.02 8 exp Hz", "@param frequency 800 100 5000 exp Hz", "@param depth 1.5 0 3 linear oct",
            "@param feedback 0.4 0 0.9", "@param mix 0.5"
        ],
        processor: PhaserProcessor
    },
    DeEsser: {
        kind: "effect",
        description: "Softens a voice's S sounds. It turns the highs down, by up to range, while their level "
            + "against the whole sound is over threshold",
        declarations: [
            "@param frequency 5000 2000 12000 exp Hz", "@param threshold -10 -30 0 linear dB",
            "@param range 8 0 24 linear dB"
        ],
        processor: DeEsserProcessor,
        parts: [SweptFilter]
    },
    Width: {
        kind: "effect",
        description: "Stereo width with the bass in the middle. width scales what is stereo, and spread widens "
            + "what is not",
        declarations: ["@param width 1 0 3", "@param spread 0", "@param monoBelow 150 20 600 exp Hz"],
        processor: WidthProcessor,
        parts: [SweptFilter]
    },
    Expression: {
        kind: "effect",
        description: "A player's controllers: pitch bend, modulation (vibrato, CC1) and expression (level, CC11). "
            + "Setting or automating Track/bend, Track/modulation or Track/expression adds it",
        declarations: ["@param bend 0 -48 48 linear st", "@param modulation 0", "@param expression 1"],
        processor: ExpressionProcessor
    }
}
