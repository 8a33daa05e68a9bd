import {Block, BuiltIn, Stereo, SweptFilter} from "./processor"

declare const sampleRate: number

class NoiseProcessor {
    set: Record<string, number> = {}
    filters = [new SweptFilter(), new SweptFilter()]
    held = new Set<number>()
    seed = 1
    velocity = 0
    level = 0
    rising = false
    gain = 0
    /** Seconds since the last note began. */
    age = 100

    paramChanged(label: string, value: number): void {this.set[label] = value}

    noteOn(_pitch: number, velocity: number, _cent: number, id: number): void {
        this.held.add(id)
        this.velocity = velocity
        this.rising = true
        this.age = 0
    }

    noteOff(id: number): void {this.held.delete(id)}

    reset(): void {this.held.clear()}

    process(out: Stereo, {s0, s1}: Block): void {
        const {volume, cutoff, resonance, attack, decay, sustain, release, boom} = this.set, isHeld = this.held.size > 0
        if (!isHeld && this.level < 1e-5) {return}
        const goal = this.velocity * 10 ** (volume / 20)
        const fall = 6.9 / ((isHeld ? decay : release) * sampleRate), rest = isHeld ? sustain : 0
        for (const filter of this.filters) {filter.tune(cutoff, resonance)}
        for (let at = s0; at < s1; at++) {
            this.rising &&= isHeld && this.level < 1
            this.level += this.rising ? 1 / (attack * sampleRate) : fall * (rest - this.level)
            this.gain += (goal - this.gain) / (0.002 * sampleRate)
            this.age += 1 / sampleRate
            // A sine that falls from 110 Hz to 38.
            const low = boom && boom * Math.sin(2 * Math.PI * (38 * this.age + 9 * (1 - Math.exp(-8 * this.age))))
            for (let side = 0; side < 2; side++) {
                this.seed = Math.imul(this.seed, 1_664_525) + 1_013_904_223 | 0
                out[side][at] = this.gain * this.level * (this.filters[side].run(this.seed / 2 ** 31) + low)
            }
        }
    }
}

export const NOISE: BuiltIn = {
    kind: "instrument",
    description: "Filtered stereo noise on any note, for risers and impacts. boom adds a falling low tone",
    declarations: [
        "@param volume -18 -60 0 linear dB", "@param cutoff 8000 50 20000 exp Hz", "@param resonance 0.7 0.5 8 exp",
        "@param attack 0.005 0.001 30 exp s", "@param decay 2 0.01 30 exp s", "@param sustain 1",
        "@param release 0.2 0.01 30 exp s", "@param boom 0"
    ],
    processor: NoiseProcessor,
    parts: [SweptFilter]
}
