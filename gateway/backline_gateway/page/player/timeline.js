import {element} from "../shared/dom.js"
import {clock} from "../shared/words.js"

const DRAG_PIXELS = 8
/** @type {Record<string, number>} */
const STEP_S = {ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, PageDown: -30, PageUp: 30}

/** The large waveform: a slider to seek with, the song's sections, and a stretch to select. */
export class Timeline {
    canvas = element("canvas")
    #band = element("div", {className: "band", hidden: true})
    #sections = element("div", {className: "sections"})
    #slider = element("div", {className: "slider", role: "slider", tabIndex: 0}, this.canvas, this.#band)
    root = element("div", {}, this.#sections, this.#slider)
    /** Where a selection by keyboard began. @type {number | null} */
    #anchor = null
    #deck
    #onSelect

    /**
     * @param {import("./deck.js").Deck} deck
     * @param {(stretch: [number, number] | null) => void} [onSelect] without it, a drag seeks
     */
    constructor(deck, onSelect) {
        this.#deck = deck
        this.#onSelect = onSelect
        Object.assign(this.#slider, {ariaLabel: "Position", ariaValueMin: "0"})
        this.#slider.onkeydown = event => this.#press(event)
        this.#slider.onpointerdown = event => this.#drag(event)
    }

    /** @param {import("./takes.js").Section[]} sections */
    showSections(sections) {
        const seconds = this.#deck.seconds
        this.#sections.hidden = sections.length === 0
        this.#sections.replaceChildren(...sections.map(({name, start_s}, at) => {
            const end = Math.min(sections[at + 1]?.start_s ?? seconds, seconds)
            const button = element("button", {title: name}, name)
            this.#place(button, start_s, end)
            button.onclick = () => {
                this.#deck.seek(start_s)
                this.select([start_s, end])
            }
            return button
        }))
    }

    showPosition() {
        const {position, seconds} = this.#deck
        this.#slider.ariaValueMax = seconds.toFixed(1)
        this.#slider.ariaValueNow = position.toFixed(1)
        this.#slider.ariaValueText = `${clock(position)} of ${clock(seconds)}`
    }

    /** @param {[number, number] | null} stretch */
    select(stretch) {
        if (!this.#onSelect) {return}
        this.#band.hidden = !stretch
        if (stretch) {this.#place(this.#band, ...stretch)}
        this.#onSelect(stretch)
    }

    /**
     * @param {HTMLElement} part
     * @param {number} from
     * @param {number} to
     */
    #place(part, from, to) {
        part.style.left = `${100 * Math.min(from, to) / this.#deck.seconds}%`
        part.style.width = `${100 * Math.abs(to - from) / this.#deck.seconds}%`
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
        const deck = this.#deck
        const ends = /** @type {Record<string, number>} */ ({Home: 0, End: deck.seconds})
        const target = ends[event.key] ?? deck.position + STEP_S[event.key]
        if (event.key === " ") {
            if (deck.playing) {deck.pause()} else {deck.play()}
        } else if (Number.isNaN(target)) {
            return
        } else {
            this.#anchor = event.shiftKey ? this.#anchor ?? deck.position : null
            deck.seek(target)
            const ordered = [this.#anchor ?? 0, deck.position].sort((a, b) => a - b)
            if (this.#anchor !== null) {this.select([ordered[0], ordered[1]])}
        }
        event.preventDefault()
    }

    /** @param {PointerEvent} down */
    #drag(down) {
        const slider = this.#slider
        const {left, width} = slider.getBoundingClientRect()
        const secondsAt = (/** @type {PointerEvent} */ {clientX}) =>
            Math.min(Math.max((clientX - left) / width, 0), 1) * this.#deck.seconds
        const selects = (/** @type {PointerEvent} */ {clientX}) =>
            this.#onSelect && Math.abs(clientX - down.clientX) > DRAG_PIXELS
        slider.setPointerCapture(down.pointerId)
        slider.onpointermove = move => {
            if (!selects(move)) {return}
            this.#band.hidden = false
            this.#place(this.#band, secondsAt(down), secondsAt(move))
        }
        slider.onlostpointercapture = () => {slider.onpointermove = slider.onpointerup = null}
        slider.onpointerup = up => {
            const [start, end] = [secondsAt(down), secondsAt(up)].sort((a, b) => a - b)
            this.#deck.seek(selects(up) ? start : secondsAt(up))
            if (selects(up)) {this.select([start, end])}
        }
    }
}
