"""What a script device runs until it is given code. Each also shows its device's interface."""

STARTERS = {
    "Werkstatt": """\
// @param gain 1 0 2 linear
class Processor {
    paramChanged(label, value) {
        this[label] = value
    }
    // Fill out[channel][s0] up to out[channel][s1]. The global sampleRate gives the rate.
    process({src, out}, {s0, s1}) {
        for (const channel of [0, 1]) {
            for (let at = s0; at < s1; at++) out[channel][at] = this.gain * src[channel][at]
        }
    }
}
""",
    "Apparat": """\
// @param level 0.25
class Processor {
    notes = new Map()
    paramChanged(label, value) {
        this[label] = value
    }
    noteOn(pitch, velocity, cent, id) {
        const hz = 440 * 2 ** ((pitch - 69) / 12 + cent / 1200)
        this.notes.set(id, {step: 2 * Math.PI * hz / sampleRate, angle: 0, now: 0, goal: velocity})
    }
    noteOff(id) {
        if (this.notes.has(id)) this.notes.get(id).goal = 0
    }
    reset() {
        this.notes.clear()
    }
    process([left, right], {s0, s1}) {
        for (const [id, note] of this.notes) {
            for (let at = s0; at < s1; at++) {
                note.now += (note.goal - note.now) / 200
                left[at] += this.level * note.now * Math.sin(note.angle += note.step)
                right[at] = left[at]
            }
            if (note.goal === 0 && note.now < 1e-4) this.notes.delete(id)
        }
    }
}
""",
    "Spielwerk": """\
// @no-pass
// @param transpose 0 -24 24 int
class Processor {
    paramChanged(label, value) {
        this[label] = value
    }
    // Yield the notes to play. Without the first line, the incoming notes play as well.
    * process(block, events) {
        for (const {gate, position, duration, pitch, velocity, cent} of events) {
            if (gate) yield {position, duration, pitch: pitch + this.transpose, velocity, cent}
        }
    }
}
""",
}
