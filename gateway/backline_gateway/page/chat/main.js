import {Player} from "../player/player.js"
import {offersIn} from "../player/results.js"
import {openTake} from "../player/takes.js"
import {element, fill, find} from "../shared/dom.js"
import {messageOf} from "../shared/words.js"
import {estimateBarMap, finished} from "./estimate.js"
import {callTool, connect, contentOf, request} from "./host.js"

/** @typedef {import("../player/player.js").Stretch} Stretch */

const HINT = "Drag across the waveform, or tap a section, to show the agent what you mean."
const state = find("#state", HTMLElement)
const stand = find("#stand", HTMLElement)
const offerBar = find("#offers", HTMLElement)
const selection = find("#selection", HTMLElement)
const send = find(".send", HTMLElement, selection)
const clear = find(".clear", HTMLElement, selection)
/** The file that was split, which knows the bars if it is a render. @type {string | undefined} */
let inputFile
/** @type {Stretch | null} */
let told = null
let latestOffer = 0

/** @param {string} text */
const say = (text, className = "dim") => Object.assign(state, {textContent: text, hidden: !text, className})

/** @param {Stretch} stretch */
const contextFor = ({text, ...facts}) => {
    const {asStems, title} = player.programme
    const project = player.barMap?.project
    const files = asStems ? player.audible.map(take => take.file) : [player.heard?.file]
    const heard = asStems ? `the stems ${player.audible.map(take => take.label).join(", ")} of ${title}` : player.heard?.label
    const source = project ? ` The bars are those of the project ${JSON.stringify(project)} as it was rendered.`
        : facts.bars.length > 0 ? " The bars and sections are estimates from the audio." : ""
    return {
        content: [{type: "text", text: `In the player, the person has selected ${text}, while listening to ${heard}.${source}`}],
        structuredContent: {...facts, files, ...project ? {project} : {}},
    }
}

/** @param {Stretch | null} stretch */
const onSelect = async stretch => {
    const hadOne = told !== null
    told = stretch
    clear.hidden = !stretch
    send.hidden = true
    fill(selection, {text: stretch?.text ?? HINT})
    if (!stretch && !hadOne) {return}
    const nothing = {content: [{type: "text", text: "Nothing is selected in the player."}]}
    const params = stretch ? contextFor(stretch) : nothing
    const isTaken = await request("ui/update-model-context", params).then(() => true, () => false)
    if (!stretch || told !== stretch) {return}
    send.hidden = isTaken
    if (isTaken) {fill(selection, {text: `${stretch.text}. The agent is told with your next message.`})}
}

/** For a client that keeps no context for the agent. It may take a message instead. */
const sendSelection = async () => {
    const stretch = told
    if (!stretch) {return}
    send.hidden = true
    const {isError} = await request("ui/message", {role: "user", content: contextFor(stretch).content})
        .catch(() => ({isError: true}))
    fill(selection, {text: `${stretch.text}. ${isError ? "This client cannot pass it on, so quote it." : "Sent."}`})
}

const player = new Player(callTool, {onSelect})

const onceSeen = () => new Promise(resolve => new IntersectionObserver((entries, observer) => {
    if (entries.some(entry => entry.isIntersecting)) {resolve(observer.disconnect())}
}).observe(stand))

/** An analysis costs the rack seconds, so a player far up the conversation starts none.
 * @param {import("../player/player.js").Programme} programme */
const findBars = async programme => {
    const source = programme.asStems ? programme.source ?? inputFile : programme.takes.at(-1)?.file
    if (player.barMap || !source) {return}
    const {bar_map} = await openTake(callTool, source)
    programme.barMap = bar_map ?? await onceSeen().then(() => estimateBarMap(source))
    player.redraw()
    if (told) {player.timeline.select([told.start_s, told.end_s])}
}

/** @param {import("../player/results.js").Offer} offer */
const present = async offer => {
    const asked = ++latestOffer
    say("Reading the audio…")
    const programme = await offer.open()
    if (asked !== latestOffer) {return}
    say("")
    stand.hidden = false
    player.deck.pause()
    player.show(programme)
    player.deck.seek(0)
    player.timeline.select(null)
    // Without bars, a selection still has its times.
    findBars(programme).catch(() => {})
}

/** @param {Record<string, any>} content */
const showResult = async content => {
    const result = await finished(content, job => say(`${job.message ?? "Waiting"}… ${Math.round(100 * job.progress)}%`))
    const offers = offersIn(callTool, result)
    if (offers.length === 0) {throw new Error(result.error?.message ?? "There is no audio to play.")}
    const buttons = offers.map((offer, at) => element("button", {
        ariaPressed: String(at === 0),
        onclick: () => {
            buttons.forEach((button, other) => {button.ariaPressed = String(other === at)})
            present(offer).catch(fail)
        },
    }, offer.title))
    offerBar.replaceChildren(...buttons)
    offerBar.hidden = offers.length < 2
    await present(offers[0])
}

/** @param {unknown} error */
const fail = error => say(messageOf(error), "bad")

stand.prepend(player.root)
send.addEventListener("click", sendSelection)
clear.addEventListener("click", () => player.timeline.select(null))
connect({
    "ui/notifications/tool-input": params => {inputFile = params.arguments?.file},
    "ui/notifications/tool-result": result => showResult(contentOf(result)).catch(fail),
    "ui/notifications/tool-cancelled": () => say("It was cancelled."),
    "ui/notifications/host-context-changed": ({theme}) => {
        if (theme) {document.documentElement.dataset.theme = theme}
        player.redraw()
    },
    "ui/resource-teardown": () => player.deck.pause(),
}).catch(fail)
