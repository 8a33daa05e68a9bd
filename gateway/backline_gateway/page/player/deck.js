import {Refused, isOutage} from "../shared/errors.js"
import {bytesOf} from "./takes.js"

/** @typedef {import("./takes.js").Take} Take */
/** @typedef {{take: Take, level: number, gain?: GainNode}} Channel */

const RATE = 48_000
// Enough to ride out a restart of the gateway, or the slow timers of a hidden tab.
const AHEAD_S = 10
const LEAD_S = 0.06
const JOIN_S = 0.01
const SWITCH_S = 0.004
const RETRY_MS = 1000

/** @param {number} ms */
const pause = ms => new Promise(resolve => setTimeout(resolve, ms))
/** @param {number} seconds */
const onFrame = seconds => Math.round(seconds * RATE) / RATE

/**
 * Ramps a piece in and out across its joins, so that it and its neighbours add up to the whole.
 * @param {AudioBuffer} piece
 * @param {Take} take
 * @param {number} index
 */
const shapeJoins = (piece, {margin_s, piece_s}, index) => {
    const ramp = JOIN_S * RATE
    const [start, end] = [margin_s, margin_s + piece_s].map(seconds => Math.round(seconds * RATE))
    for (let channel = 0; channel < piece.numberOfChannels; channel++) {
        const samples = piece.getChannelData(channel)
        for (let at = 0; at < ramp; at++) {
            if (index > 0) {samples[start - ramp + at] *= at / ramp}
            samples[end - ramp + at] *= 1 - at / ramp
        }
        samples.fill(0, 0, start - ramp).fill(0, end)
    }
    return piece
}

/**
 * Plays takes together, locked to the sample, from short pieces that it fetches as it goes. So a
 * switch or a mute is only a change of gain, and a long file costs no more memory than a short one.
 */
export class Deck {
    /** @type {Channel[]} */
    #channels = []
    /** @type {AudioContext | null} */
    #context = null
    /** @type {Set<AudioBufferSourceNode>} */
    #sources = new Set()
    // Counts each stop and start. A feed that finds it changed has been replaced.
    #run = 0
    /** The context's time at which the takes began. Null while nothing is scheduled.
     * @type {number | null} */
    #origin = null
    #from = 0
    #scheduledTo = 0
    #call

    playing = false
    /** Why the sound has stopped, if it was not asked to. */
    trouble = ""

    /**
     * @param {import("./takes.js").CallTool} call
     * @param {() => void} onChange
     */
    constructor(call, onChange) {
        this.#call = call
        this.onChange = onChange
    }

    get seconds() {return Math.max(0, ...this.#channels.map(({take}) => take.seconds))}

    get position() {
        if (!this.#context || this.#origin === null) {return this.#from}
        const reached = Math.min(this.#context.currentTime - this.#origin, this.#scheduledTo)
        return Math.min(Math.max(reached, this.#from), this.seconds)
    }

    get isWaiting() {return this.playing && (this.#origin === null || this.position >= this.#scheduledTo)}

    /** Browsers allow sound only from a tap, so call this before waiting for anything. */
    wake() {
        // Or an iPhone's silent switch would mute it.
        if ("audioSession" in navigator) {Object.assign(Object(navigator.audioSession), {type: "playback"})}
        this.#context ??= new AudioContext({sampleRate: RATE, latencyHint: "playback"})
        this.#context.resume()
        return this.#context
    }

    /**
     * Keeps the position. What is sounding goes on until the new takes can take over.
     * @param {Take[]} takes
     * @param {number[]} levels
     */
    load(takes, levels) {
        this.#channels = takes.map((take, at) => ({take, level: levels[at]}))
        this.trouble = ""
        if (takes.length === 0) {this.pause()}
        if (this.playing) {this.#feed()}
    }

    /** @param {number[]} levels one for each take, where 1 leaves it as it is */
    setLevels(levels) {
        this.#channels.forEach((channel, at) => {
            channel.level = levels[at]
            channel.gain?.gain.setTargetAtTime(levels[at], channel.gain.context.currentTime, SWITCH_S)
        })
    }

    play() {
        if (this.playing || this.#channels.length === 0) {return}
        if (this.#from >= this.seconds) {this.#from = 0}
        this.playing = true
        this.trouble = ""
        this.#feed()
        this.onChange()
    }

    pause() {
        this.#stopAt(this.position)
        this.playing = false
        this.onChange()
    }

    /** @param {number} seconds */
    seek(seconds) {
        this.#stopAt(Math.min(Math.max(seconds, 0), this.seconds))
        if (this.playing) {this.#feed()}
        this.onChange()
    }

    /** @param {number} position */
    #stopAt(position) {
        this.#run++
        this.#silence(0)
        this.#from = position
        this.#origin = null
    }

    /** @param {number} when */
    #silence(when) {
        this.#sources.forEach(source => source.stop(when))
        this.#sources.clear()
    }

    async #feed() {
        const context = this.wake()
        const run = ++this.#run
        const channels = this.#channels
        const {piece_s} = channels[0].take
        const fetchAll = (/** @type {number} */ index) => {
            const pieces = Promise.all(channels.map(({take}) => this.#fetch(take, index, run)))
            pieces.catch(() => {})
            return pieces
        }
        try {
            let index = Math.floor(this.position / piece_s)
            let next = fetchAll(index)
            for (let isFirst = true; index * piece_s < this.seconds; index++) {
                const pieces = await next
                next = fetchAll(index + 1)
                const takesOver = isFirst && this.#origin !== null
                // The sound that is replaced goes on until there is enough to follow it with.
                if (takesOver) {await next}
                if (run !== this.#run) {return}
                if (takesOver && this.#now(context) >= (index + 1) * piece_s - JOIN_S) {continue}
                const start = this.#startOf(index * piece_s, isFirst, context)
                channels.forEach((channel, at) => this.#schedule(channel, pieces[at], index, start))
                this.#scheduledTo = (index + 1) * piece_s
                isFirst = false
                while (run === this.#run && this.#scheduledTo - this.position > AHEAD_S) {await pause(250)}
                if (run !== this.#run) {return}
            }
            while (run === this.#run && this.#isSounding) {await pause(50)}
            if (run === this.#run) {this.#finish(this.seconds, "")}
        } catch (error) {
            if (run === this.#run) {
                this.#finish(this.position, error instanceof Refused ? error.message : "It cannot be played.")
            }
        }
    }

    get #isSounding() {
        return this.#origin !== null && this.position < Math.min(this.seconds, this.#scheduledTo)
    }

    /** The soonest position at which something can still be scheduled. @param {AudioContext} context */
    #now(context) {
        return Math.min(context.currentTime + LEAD_S - (this.#origin ?? 0), this.#scheduledTo)
    }

    /**
     * Where a piece that has arrived begins to sound. One that is late moves the clock, not the music.
     * @param {number} pieceStart
     * @param {boolean} isFirst
     * @param {AudioContext} context
     */
    #startOf(pieceStart, isFirst, context) {
        let start = pieceStart - JOIN_S
        if (isFirst) {
            start = this.#origin === null ? this.#from : Math.max(start, this.#now(context))
        }
        start = onFrame(start)
        if (this.#origin === null || this.#origin + start < context.currentTime + JOIN_S) {
            this.#origin = onFrame(context.currentTime + LEAD_S - start)
            this.#from = start
        }
        if (isFirst) {this.#silence(this.#origin + start)}
        return start
    }

    /**
     * @param {Channel} channel
     * @param {AudioBuffer | null} buffer
     * @param {number} index
     * @param {number} start
     */
    #schedule(channel, buffer, index, start) {
        const context = this.#context
        if (!buffer || !context || this.#origin === null) {return}
        if (!channel.gain) {
            channel.gain = new GainNode(context, {gain: channel.level})
            channel.gain.connect(context.destination)
        }
        const source = new AudioBufferSourceNode(context, {buffer})
        source.connect(channel.gain)
        source.onended = () => this.#sources.delete(source)
        source.start(this.#origin + start, start - index * channel.take.piece_s + channel.take.margin_s)
        this.#sources.add(source)
    }

    /**
     * Null past the take's end. It waits for a rack that is down, for as long as this run lasts.
     * @param {Take} take
     * @param {number} index
     * @param {number} run
     */
    async #fetch(take, index, run) {
        while (run === this.#run && index * take.piece_s < take.seconds) {
            try {
                const {mp3} = await this.#call("audio_piece", {file: take.file, version: take.version, index})
                return shapeJoins(await this.wake().decodeAudioData(bytesOf(mp3).buffer), take, index)
            } catch (error) {
                if (!isOutage(error)) {throw error}
                await pause(RETRY_MS)
            }
        }
        return null
    }

    /**
     * @param {number} position
     * @param {string} trouble
     */
    #finish(position, trouble) {
        this.#stopAt(position)
        this.playing = false
        this.trouble = trouble
        this.onChange()
    }
}
