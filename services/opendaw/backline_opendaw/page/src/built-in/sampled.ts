// A SoundFont 2.04 synthesizer for one preset. Its only sample is a patch: the preset's zones, then
// their audio. `engine/patches.py` writes it and describes its layout.
import {Block, BuiltIn, Stereo} from "./processor"

declare const sampleRate: number

/** The specification's generators. */
const enum Gen {
    ModLfoToPitch = 5, VibLfoToPitch, ModEnvToPitch, Cutoff, Resonance, ModLfoToCutoff, ModEnvToCutoff,
    ModLfoToVolume = 13, Pan = 17, ModLfoDelay = 21, ModLfoRate, VibLfoDelay, VibLfoRate, ModEnvelope,
    VolEnvelope = 33, Key = 46, Velocity, Attenuation, CoarseTune = 51, FineTune, Modes = 54, ScaleTuning = 56,
    ExclusiveClass, RootKey, Count = 60
}

/** What follows the generators in a zone. */
const enum Col {
    LowKey = 60, HighKey, LowVelocity, HighVelocity, StartHigh, StartLow, Length, LoopStart, LoopEnd, Rate,
    ModulatorCount, Modulators
}

/** Frames between readings of the envelopes and oscillators. */
const enum Tick {Frames = 64}

/** Delay, attack, hold, decay and release, each a straight line from 0 to 1 or back. */
class ZoneEnvelope {
    delay: number
    attack: number
    hold: number
    decay: number
    sustain: number
    release: number

    constructor(gens: Float64Array, first: number, key: number) {
        const seconds = (cents: number, most: number) => 2 ** (Math.min(Math.max(cents, -12_000), most) / 1200)
        this.delay = seconds(gens[first], 5000)
        this.attack = seconds(gens[first + 1], 8000)
        this.hold = seconds(gens[first + 2] + gens[first + 6] * (60 - key), 5000)
        this.decay = seconds(gens[first + 3] + gens[first + 7] * (60 - key), 8000)
        this.sustain = Math.min(1, Math.max(0, 1 - gens[first + 4] / 1000))
        // A shorter release would click.
        this.release = seconds(Math.max(gens[first + 5], -7200), 8000)
    }

    rises(time: number): boolean {return time < this.delay + this.attack}

    held(time: number): number {
        const since = time - this.delay
        if (since < this.attack) {return Math.max(0, since / this.attack)}
        return Math.max(this.sustain, Math.min(1, 1 - (since - this.attack - this.hold) / this.decay))
    }
}

class ZoneVoice {
    id: number
    gens: Float64Array
    loudness: ZoneEnvelope
    shape: ZoneEnvelope
    place: number
    end: number
    loopStart: number
    loopEnd: number
    cents: number
    left: number
    right: number
    q: number
    time = 0
    releasedAt = -1
    done = false
    untilTick = 0
    speed = 1
    gain = 0
    gainStep = 0
    cutoff = -1
    /** The low-pass filter's coefficients, and its memory. */
    feed = 0
    back1 = 0
    back2 = 0
    past1 = 0
    past2 = 0

    constructor(zone: Float64Array, id: number, key: number, velocity: number, cents: number) {
        const gens = this.gens = zone.slice(0, Gen.Count)
        if (gens[Gen.Key] >= 0) {key = gens[Gen.Key]}
        if (gens[Gen.Velocity] > 0) {velocity = gens[Gen.Velocity]}
        for (let at: number = Col.Modulators; at < zone.length; at += 5) {
            const amount = zone[at + 2] * this.source(zone[at], key, velocity) * this.source(zone[at + 3], key, velocity)
            gens[zone[at + 1]] += zone[at + 4] === 2 ? Math.abs(amount) : amount
        }
        this.id = id
        this.loudness = new ZoneEnvelope(gens, Gen.VolEnvelope, key)
        this.shape = new ZoneEnvelope(gens, Gen.ModEnvelope, key)
        this.place = 32_768 * zone[Col.StartHigh] + zone[Col.StartLow]
        this.end = this.place + zone[Col.Length]
        this.loopStart = this.place + zone[Col.LoopStart]
        this.loopEnd = this.place + zone[Col.LoopEnd]
        this.cents = cents + gens[Gen.ScaleTuning] * (key - gens[Gen.RootKey]) + 100 * gens[Gen.CoarseTune]
            + gens[Gen.FineTune] + 1200 * Math.log2(zone[Col.Rate] / sampleRate)
        this.q = 10 ** ((Math.min(Math.max(gens[Gen.Resonance], 0), 960) / 10 - 3.01) / 20)
        const level = 10 ** (-Math.max(gens[Gen.Attenuation], 0) / 200) / Math.sqrt(this.q)
        const angle = Math.PI / 2 * Math.min(Math.max(0.5 + gens[Gen.Pan] / 1000, 0), 1)
        this.left = level * Math.cos(angle)
        this.right = level * Math.sin(angle)
    }

    /** A modulator's source. Controllers are at rest, since the track's own devices stand for them. */
    source(code: number, key: number, velocity: number): number {
        const index = code & 255, curve = code >> 10
        if (index === 0) {return 1}
        const raw = index === 2 ? velocity / 127 : index === 3 ? key / 127 : 0, value = code & 256 ? 1 - raw : raw
        const concave = (x: number) => Math.min(1, -40 / 96 * Math.log10(1 - x))
        const bent = (x: number) => curve === 1 ? concave(x) : curve === 2 ? 1 - concave(1 - x) : x
        if (curve === 3) {return value >= 0.5 ? 1 : code & 512 ? -1 : 0}
        return code & 512 ? Math.sign(value - 0.5) * bent(Math.abs(2 * value - 1)) : bent(value)
    }

    triangle(delay: number, rate: number): number {
        const turns = (this.time - 2 ** (delay / 1200)) * 8.176 * 2 ** (rate / 1200)
        return turns < 0 ? 0 : 1 - Math.abs(4 * ((turns + 0.25) % 1) - 2)
    }

    tick(tune: number, vibrato: number): void {
        const {gens, loudness, shape} = this, time = this.time += Tick.Frames / sampleRate
        const heldFor = this.releasedAt < 0 ? time : this.releasedAt, since = time - heldFor
        // The attack is straight in amplitude, and the rest in decibels.
        const held = loudness.held(heldFor)
        const down = (loudness.rises(heldFor) ? -Math.log10(held + 1e-9) / 4.8 : 1 - held) + since / loudness.release
        const sweeps = gens[Gen.ModLfoToPitch] || gens[Gen.ModLfoToCutoff] || gens[Gen.ModLfoToVolume]
        const sweep = sweeps && this.triangle(gens[Gen.ModLfoDelay], gens[Gen.ModLfoRate])
        const goal = Math.exp(Math.LN10 * (sweep * gens[Gen.ModLfoToVolume] / 200 - 4.8 * down))
        this.gainStep = (goal - this.gain) / Tick.Frames
        this.done = down > 0.9 && this.gain < 1e-4 && (since > 0 || !loudness.rises(time))
        let moved = shape.held(heldFor)
        if (shape.rises(heldFor)) {moved = Math.max(0, 1 + 40 / 96 * Math.log10(moved + 1e-9))}
        moved = Math.max(0, moved - since / shape.release)
        const depth = gens[Gen.VibLfoToPitch] + vibrato
        const wobble = depth && depth * this.triangle(gens[Gen.VibLfoDelay], gens[Gen.VibLfoRate])
        this.speed = Math.exp(Math.LN2 / 1200
            * (this.cents + tune + wobble + sweep * gens[Gen.ModLfoToPitch] + moved * gens[Gen.ModEnvToPitch]))
        this.tuneFilter(gens[Gen.Cutoff] + sweep * gens[Gen.ModLfoToCutoff] + moved * gens[Gen.ModEnvToCutoff])
        this.untilTick = Tick.Frames
    }

    tuneFilter(wanted: number): void {
        const cents = Math.min(Math.max(wanted, 1500), 13_500)
        if (Math.abs(cents - this.cutoff) < 2) {return}
        this.cutoff = cents
        const angle = 2 * Math.PI * Math.min(8.176 * 2 ** (cents / 1200) / sampleRate, 0.45)
        const alpha = Math.sin(angle) / (2 * this.q), cosine = Math.cos(angle)
        this.feed = (1 - cosine) / 2 / (1 + alpha)
        this.back1 = -2 * cosine / (1 + alpha)
        this.back2 = (1 - alpha) / (1 + alpha)
    }

    play(audio: Float32Array, outLeft: Float32Array, outRight: Float32Array, from: number, to: number): void {
        const {speed, gainStep, feed, back1, back2, left, right, loopStart, loopEnd} = this
        const mode = this.gens[Gen.Modes] & 3, loops = mode === 1 || (mode === 3 && this.releasedAt < 0)
        const end = loops ? loopEnd : this.end, wrap = loops ? loopEnd - loopStart : 0
        let {place, gain, past1, past2} = this
        for (let at = from; at < to; at++) {
            if (place >= end) {
                if (!loops) {
                    this.done = true
                    break
                }
                place = loopStart + (place - loopStart) % wrap
            }
            const whole = place | 0, part = place - whole, a = audio[whole - 1], b = audio[whole]
            const c = audio[whole + 1 < end ? whole + 1 : whole + 1 - wrap]
            const d = audio[whole + 2 < end ? whole + 2 : whole + 2 - wrap]
            const value = b + 0.5 * part * (c - a + part * (2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)))
            const now = value + 1e-20 - back1 * past1 - back2 * past2
            const heard = (gain += gainStep) * feed * (now + 2 * past1 + past2)
            past2 = past1
            past1 = now
            outLeft[at] += left * heard
            outRight[at] += right * heard
            place += speed
        }
        this.place = place
        this.gain = gain
        this.past1 = past1
        this.past2 = past2
    }
}

class SampledProcessor {
    samples: {patch?: {frames: Array<Float32Array>} | null} = {}
    set: Record<string, number> = {}
    zones: Array<Float64Array> = []
    /** The patch arrives with a block, which may be after the first notes. */
    struck: Array<[key: number, velocity: number, cents: number, id: number]> = []
    voices: Array<ZoneVoice> = []

    paramChanged(label: string, value: number): void {this.set[label] = value}

    noteOn(key: number, velocity: number, cents: number, id: number): void {
        this.struck.push([key, Math.min(127, Math.max(1, Math.round(127 * velocity))), cents, id])
    }

    noteOff(id: number): void {
        this.struck = this.struck.filter(note => note[3] !== id)
        for (const voice of this.voices) {
            if (voice.id === id && voice.releasedAt < 0) {voice.releasedAt = voice.time}
        }
    }

    reset(): void {this.voices = []}

    readZones(patch: Float32Array): void {
        const number = (value: number) => Math.round(value * 2 ** 24 * 16) / 16
        for (let count = number(patch[0]), at = 1; count > 0 && at < patch.length; count--) {
            const size = Col.Modulators + 5 * Math.max(0, number(patch[at + Col.ModulatorCount]))
            this.zones.push(Float64Array.from(patch.subarray(at, at += size), number))
        }
    }

    strike(key: number, velocity: number, cents: number, id: number): void {
        for (const zone of this.zones) {
            if (key < zone[Col.LowKey] || key > zone[Col.HighKey]) {continue}
            if (velocity < zone[Col.LowVelocity] || velocity > zone[Col.HighVelocity]) {continue}
            for (const voice of zone[Gen.ExclusiveClass] ? this.voices : []) {
                if (voice.id !== id && voice.gens[Gen.ExclusiveClass] === zone[Gen.ExclusiveClass]) {
                    voice.releasedAt = voice.time
                    voice.loudness.release = 0.1
                }
            }
            // Past this many voices, one that is dying away gives up its place, or else the oldest.
            if (this.voices.length >= 256) {
                this.voices.splice(Math.max(0, this.voices.findIndex(voice => voice.releasedAt >= 0)), 1)
            }
            this.voices.push(new ZoneVoice(zone, id, key, velocity, cents))
        }
    }

    process([left, right]: Stereo, {s0, s1}: Block): void {
        const patch = this.samples.patch?.frames[0]
        if (patch !== undefined && this.zones.length === 0) {this.readZones(patch)}
        for (const note of this.struck.splice(0)) {this.strike(...note)}
        if (patch === undefined || this.voices.length === 0) {return}
        const {tune, vibrato, volume} = this.set
        for (const voice of this.voices) {
            for (let at = s0; at < s1 && !voice.done;) {
                if (voice.untilTick === 0) {voice.tick(tune, vibrato)}
                const frames = Math.min(voice.untilTick, s1 - at)
                voice.play(patch, left, right, at, at += frames)
                voice.untilTick -= frames
            }
        }
        this.voices = this.voices.filter(voice => !voice.done)
        // At 0 dB, a part sits beside the synthesizer's named sounds.
        const gain = 0.4 * 10 ** (volume / 20)
        for (let at = s0; at < s1; at++) {
            left[at] *= gain
            right[at] *= gain
        }
    }
}

export const SAMPLED: BuiltIn = {
    kind: "instrument",
    description: "Plays a recorded instrument of the General MIDI bank",
    declarations: [
        "@param volume 0 -36 18 linear dB", "@param tune 0 -4800 4800 linear ct", "@param vibrato 0 0 100 linear ct",
        "@sample patch"
    ],
    processor: SampledProcessor,
    parts: [ZoneEnvelope, ZoneVoice]
}
