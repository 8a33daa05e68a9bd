import {element} from "../shared/dom.js"
import {clock} from "../shared/words.js"
import {Deck} from "./deck.js"
import {barAt, describeStretch} from "./stretch.js"
import {matchingGainsDb} from "./takes.js"
import {Timeline} from "./timeline.js"
import {drawWaveform} from "./waveform.js"

/** @typedef {import("./takes.js").Take} Take */
/** @typedef {ReturnType<typeof describeStretch>} Stretch */
/**
 * @typedef {object} Programme
 * @property {Take[]} takes one to play, two to compare, or stems
 * @property {boolean} [asStems]
 * @property {string} [title]
 * @property {string} [source] the file that the stems were split from
 * @property {import("./takes.js").BarMap} [barMap] for takes that have none of their own
 */

const DRAW_EVERY_MS = 100

/** @param {Take} take */
const loudnessOf = ({lufs}) => lufs === null ? "" : `${lufs.toFixed(1)} LUFS`

/**
 * @param {string} text
 * @param {string} label
 * @param {() => void} onclick
 */
const toggle = (text, label, onclick) => element("button", {ariaLabel: label, onclick}, text)

/** One file, two to compare, or stems with mute and solo. The page and the chat both show it. */
export class Player {
    /** @type {Programme} */
    programme = {takes: []}
    /** Of two takes, the one that is heard. */
    side = 0
    /** @type {Set<Take>} */
    #muted = new Set()
    /** @type {Set<Take>} */
    #soloed = new Set()
    /** Each draws one row as things now stand. @type {(() => void)[]} */
    #rowPainters = []
    #play = element("button", {className: "play primary"})
    #title = element("b", {className: "title grow"})
    #time = element("span", {className: "time figure"})
    #facts = element("span", {className: "facts dim grow"})
    #match = element("input", {type: "checkbox", checked: true})
    #matchLabel = element("label", {className: "match figure"}, this.#match, " Match loudness")
    #rows = element("ul", {className: "takes"})
    #message = element("p", {className: "message", role: "status"})

    /**
     * @param {import("./takes.js").CallTool} call
     * @param {{onChange?: () => void, onSelect?: (stretch: Stretch | null) => void}} listeners
     */
    constructor(call, {onChange, onSelect}) {
        this.deck = new Deck(call, () => {
            this.#paint()
            onChange?.()
        })
        this.timeline = new Timeline(this.deck, onSelect && (span =>
            onSelect(span && describeStretch(this.barMap, ...span))))
        this.head = element("div", {className: "line"}, this.#play, this.#title, this.#time)
        this.root = element("section", {className: "player", ariaLabel: "Player"},
            this.head, this.timeline.root,
            element("div", {className: "line"}, this.#facts, this.#matchLabel), this.#message, this.#rows)
        this.#play.onclick = () => this.deck.playing ? this.deck.pause() : this.deck.play()
        this.#match.onchange = () => this.#remix()
        new ResizeObserver(() => this.#remix()).observe(this.timeline.canvas)
        setInterval(() => this.deck.playing && !document.hidden && this.#paint(), DRAW_EVERY_MS)
    }

    get isComparing() {return !this.programme.asStems && this.programme.takes.length > 1}

    /** @returns {Take | undefined} */
    get heard() {return this.programme.takes[this.side]}

    /** Those that are neither muted nor left out by a solo. */
    get audible() {
        const levels = this.#levels()
        return this.programme.takes.filter((_, at) => levels[at] > 0)
    }

    get barMap() {
        const {takes, barMap} = this.programme
        return this.heard?.bar_map ?? barMap ?? takes.find(take => take.bar_map)?.bar_map
    }

    /**
     * The position stays, and so does the sound. Of two takes, the second is heard first.
     * @param {Programme} programme
     */
    show(programme) {
        this.programme = programme
        this.side = this.isComparing ? 1 : 0
        this.#muted.clear()
        this.#soloed.clear()
        this.deck.load(programme.takes, this.#levels())
        this.redraw()
    }

    /** After a change to the programme's names or its bar map. */
    redraw() {
        const {takes, asStems} = this.programme
        this.#rowPainters = []
        const rows = asStems ? takes.map(take => this.#stemRow(take))
            : this.isComparing ? takes.map((take, at) => this.#sideRow(take, at)) : []
        this.#rows.replaceChildren(...rows)
        this.#matchLabel.hidden = !this.isComparing
        this.#remix()
    }

    #gainsDb() {
        const {takes} = this.programme
        return this.isComparing && this.#match.checked ? matchingGainsDb(takes) : takes.map(() => 0)
    }

    #levels() {
        const isHeard = (/** @type {Take} */ take) => !this.programme.asStems ? take === this.heard
            : this.#soloed.size > 0 ? this.#soloed.has(take) : !this.#muted.has(take)
        const gainsDb = this.#gainsDb()
        return this.programme.takes.map((take, at) => isHeard(take) ? 10 ** (gainsDb[at] / 20) : 0)
    }

    #remix() {
        this.deck.setLevels(this.#levels())
        this.timeline.showSections(this.barMap?.sections ?? [])
        this.#rowPainters.forEach(paint => paint())
        this.#paint()
    }

    #paint() {
        const {position, seconds, playing, isWaiting, trouble} = this.deck
        const {takes, asStems, title} = this.programme
        const bar = barAt(this.barMap, position)
        const loudness = !asStems && this.heard ? loudnessOf(this.heard) : ""
        const facts = isWaiting ? ["Waiting for the rack…"] : [bar && `Bar ${bar}`, loudness]
        /** @type {[HTMLElement, string][]} */
        const texts = [
            [this.#play, playing ? "Pause" : "Play"],
            [this.#title, title ?? this.heard?.label ?? ""],
            [this.#time, `${clock(position)} / ${clock(seconds)}`],
            [this.#facts, facts.filter(Boolean).join(" · ")],
            [this.#message, trouble],
        ]
        texts.forEach(([place, text]) => {if (place.textContent !== text) {place.textContent = text}})
        this.timeline.showPosition()
        drawWaveform(this.timeline.canvas, takes, {seconds, position, levels: this.#levels()})
    }

    /**
     * @param {Take} take
     * @param {number} at
     */
    #sideRow(take, at) {
        const facts = element("span", {className: "figure"})
        const name = element("span", {className: "name grow"}, take.label)
        const button = element("button", {className: "side line", title: take.file},
            element("b", {}, "AB"[at]), " ", name, " ", facts)
        button.onclick = () => {
            this.side = at
            this.#remix()
        }
        this.#rowPainters.push(() => {
            const gainDb = this.#gainsDb()[at]
            button.ariaPressed = String(this.side === at)
            facts.textContent = loudnessOf(take) + (gainDb < -0.05 ? `, ${gainDb.toFixed(1)} dB` : "")
        })
        return element("li", {}, button)
    }

    /** @param {Take} take */
    #stemRow(take) {
        const flip = (/** @type {Set<Take>} */ chosen) => () => {
            if (!chosen.delete(take)) {chosen.add(take)}
            this.#remix()
        }
        const mute = toggle("M", `Mute ${take.label}`, flip(this.#muted))
        const solo = toggle("S", `Solo ${take.label}`, flip(this.#soloed))
        const canvas = element("canvas")
        const row = element("li", {className: "stem line"},
            mute, solo, element("span", {className: "name", title: loudnessOf(take)}, take.label), canvas)
        this.#rowPainters.push(() => {
            mute.ariaPressed = String(this.#muted.has(take))
            solo.ariaPressed = String(this.#soloed.has(take))
            row.classList.toggle("silent", !this.audible.includes(take))
            drawWaveform(canvas, [take], {seconds: this.deck.seconds})
        })
        return row
    }
}
