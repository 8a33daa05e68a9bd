// Names and messages come from users, so they reach the page only through textContent.
const STATUS_EVERY_MS = 1500
const AUDIO_EVERY_MS = 5000
const JOBS_SHOWN = 6
const CALLS_SHOWN = 12
// A waveform needs the whole file in the browser. Larger files are drawn once they are played.
const DRAWN_UNASKED_BYTES = 20 * 2 ** 20
const DRAWN_AT_MOST_BYTES = 200 * 2 ** 20

const byId = id => document.getElementById(id)
const main = document.querySelector("main")
const player = byId("player")
let token = localStorage.getItem("token") ?? ""
let readOnly = true
let playing = null

class SignedOut extends Error {}

const authorization = () => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`

const api = async (path, method = "GET") => {
    const headers = {Authorization: authorization()}
    const response = await fetch(path, {method, headers, signal: AbortSignal.timeout(15000)})
    if (response.status === 401) {throw new SignedOut()}
    const body = await response.json()
    if (!response.ok) {throw new Error(body.error)}
    return body
}

const notify = text => Object.assign(byId("notice"), {textContent: text, hidden: !text})

const newRow = template => byId(template).content.firstElementChild.cloneNode(true)

const fill = (row, texts) => {
    for (const [name, text] of Object.entries(texts)) {
        const place = row.querySelector(`.${name}`)
        if (place.textContent !== text) {place.textContent = text}
    }
}

const tint = (row, kind) => row.querySelector(".state").className = `state ${kind}`

/** Keeps the rows that are there, so that a refresh disturbs no tap, focus or waveform. */
const showRows = (list, template, items, keyOf, update) => {
    const present = new Map([...list.children].map(row => [row.key, row]))
    const rows = items.map(item => {
        const row = present.get(keyOf(item)) ?? newRow(template)
        row.key = keyOf(item)
        update(row, item)
        return row
    })
    const same = rows.length === present.size && rows.every((row, at) => row === list.children[at])
    if (!same) {list.replaceChildren(...rows)}
}

const paragraph = (textContent, className) =>
    Object.assign(document.createElement("p"), {textContent, className})

const showBackend = (row, {name, state, source = "", simulated, problems}) => {
    const troubled = state === "up" && problems.length > 0
    fill(row, {name, source, state: troubled ? "needs attention" : state})
    tint(row, problems.length > 0 ? "bad" : "good")
    row.querySelector(".simulated").hidden = !simulated
    if (row.problems === JSON.stringify(problems)) {return}
    row.problems = JSON.stringify(problems)
    row.querySelector(".problems").replaceChildren(
        ...problems.flatMap(({what, fix}) => [paragraph(what, "bad"), paragraph(`Fix: ${fix}`, "")]))
}

const isUnfinished = job => ["queued", "running"].includes(job.state)

const showJob = (row, job) => {
    fill(row, {name: job.tool, state: job.state, message: job.message ?? ""})
    tint(row, isUnfinished(job) ? "" : job.state === "done" ? "good" : "bad")
    Object.assign(row.querySelector("progress"), {value: job.progress, hidden: !isUnfinished(job)})
    const cancel = row.querySelector(".cancel")
    cancel.hidden = readOnly || !isUnfinished(job)
    cancel.onclick = () => api(`api/jobs/${encodeURIComponent(job.id)}/cancel`, "POST")
        .then(refreshStatus, error => alert(`The job was not cancelled. ${error.message}`))
}

const showCall = (row, {ended_at, tool, result, seconds}) => {
    const time = new Date(ended_at * 1000).toLocaleTimeString([], {hour12: false})
    const took = seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`
    fill(row, {time, name: tool, took, state: result})
    tint(row, result === "ok" ? "good" : "bad")
}

const refreshStatus = async () => {
    const status = await api("api/status")
    const troubled = status.backends.filter(backend => backend.problems.length > 0)
    readOnly = status.read_only
    byId("summary").textContent = troubled.length > 0
        ? `Check ${troubled.map(backend => backend.name).join(", ")}` : "Everything is up"
    byId("drop").hidden = readOnly
    const jobs = status.jobs.filter((job, at) => at < JOBS_SHOWN || isUnfinished(job))
    const calls = status.calls.slice(0, CALLS_SHOWN)
    showRows(byId("backends"), "backend-row", status.backends, each => each.name, showBackend)
    showRows(byId("jobs"), "job-row", jobs, job => job.id, showJob)
    showRows(byId("calls"), "call-row", calls, call => call.ended_at, showCall)
}

const clock = seconds =>
    `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`

const drawAudio = row => {
    const canvas = row.querySelector("canvas")
    const pen = canvas.getContext("2d")
    const {width, height} = canvas
    const played = row === playing ? width * player.currentTime / player.duration : 0
    pen.clearRect(0, 0, width, height)
    for (let x = 0; x < width; x++) {
        const reach = Math.max(1, Math.min(1, row.peaks?.[x] ?? 0) * height / 2)
        pen.fillStyle = x < played ? "#f2b84b" : "#7d8894"
        pen.fillRect(x, height / 2 - reach, 1, 2 * reach)
    }
    const size = `${(row.file.bytes / 1e6).toFixed(1)} MB`
    const play = row === playing && !player.paused ? "Pause" : "Play"
    fill(row, {facts: row.remark ? `${row.remark} · ${size}` : size, play})
}

const decodeWaveform = async row => {
    try {
        const bytes = await (await fetch(row.file.url)).arrayBuffer()
        const audio = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes)
        const peaks = new Float32Array(row.querySelector("canvas").width)
        for (let channel = 0; channel < audio.numberOfChannels; channel++) {
            audio.getChannelData(channel).forEach((sample, at) => {
                const x = Math.floor(at * peaks.length / audio.length)
                peaks[x] = Math.max(peaks[x], Math.abs(sample))
            })
        }
        Object.assign(row, {peaks, remark: clock(audio.duration)})
    } catch {
        row.remark = "no preview"
    }
    drawAudio(row)
}

// One at a time, so that a phone holds only one decoded file.
let waveforms = Promise.resolve()

const wantWaveform = (row, limitBytes) => {
    if (row.wanted || row.file.bytes > limitBytes) {return}
    row.wanted = true
    waveforms = waveforms.then(() => decodeWaveform(row))
}

const onScreen = new IntersectionObserver(entries => entries
    .filter(entry => entry.isIntersecting)
    .forEach(entry => wantWaveform(entry.target, DRAWN_UNASKED_BYTES)))

const play = async (row, fraction) => {
    const before = playing
    playing = row
    if (before !== row || player.error) {player.src = row.file.url}
    if (before) {drawAudio(before)}
    wantWaveform(row, DRAWN_AT_MOST_BYTES)
    try {
        await player.play()
        if (fraction !== undefined) {player.currentTime = fraction * player.duration}
    } catch (error) {
        if (error.name === "NotSupportedError") {row.remark = "this browser cannot play it"}
        drawAudio(row)
    }
}

const showAudio = (row, file) => {
    const isNew = !row.file
    row.file = file
    row.querySelector("a").href = file.url
    if (!isNew) {return}
    fill(row, {name: file.path})
    row.querySelector(".play").onclick = () =>
        row === playing && !player.paused ? player.pause() : play(row)
    row.querySelector("canvas").onclick = event =>
        play(row, event.offsetX / event.target.clientWidth)
    drawAudio(row)
    onScreen.observe(row)
}

const refreshAudio = async () => {
    const count = byId("audio-count")
    try {
        const {files, total} = await api("api/audio")
        count.textContent = total > files.length ? `newest ${files.length} of ${total}` : ""
        const version = file => JSON.stringify([file.path, file.modified_at, file.bytes])
        showRows(byId("audio"), "audio-row", files, version, showAudio)
        if (playing && !playing.isConnected) {player.pause()}
    } catch (error) {
        count.textContent = error.message
    }
}

const put = (file, row) => new Promise((resolve, reject) => {
    const request = new XMLHttpRequest()
    request.open("PUT", `files/uploads/${encodeURIComponent(file.name)}`)
    request.setRequestHeader("Authorization", authorization())
    request.responseType = "json"
    request.upload.onprogress = ({loaded, total}) =>
        row.querySelector("progress").value = total ? loaded / total : 0
    request.onloadend = () => request.status === 201
        ? resolve(request.response.path)
        : reject(new Error(request.response?.error ?? "It was cut off, or it is a folder."))
    request.send(file)
})

const upload = async (file, row) => {
    const wanted = new URLSearchParams({path: `uploads/${file.name}`, size: file.size})
    fill(row, {state: "uploading"})
    try {
        await api(`api/upload-check?${wanted}`)
        fill(row, {message: await put(file, row), state: "uploaded"})
        tint(row, "good")
    } catch (error) {
        fill(row, {state: "failed", message: error.message})
        tint(row, "bad")
    }
    row.querySelector("progress").hidden = true
}

const uploadAll = async files => {
    const rows = files.map(file => {
        const row = newRow("upload-row")
        fill(row, {name: file.name, state: "waiting"})
        return row
    })
    byId("uploads").prepend(...rows)
    for (const [at, file] of files.entries()) {
        await upload(file, rows[at])
        await refreshAudio()
    }
}

const showSignedIn = signedIn => {
    main.hidden = !signedIn
    byId("sign-in").hidden = signedIn
    byId("sign-out").hidden = !signedIn || !token
    if (!signedIn) {byId("summary").textContent = ""}
}

const refresh = async () => {
    try {
        await refreshStatus()
        if (main.hidden) {refreshAudio()}
        showSignedIn(true)
        main.classList.remove("stale")
        notify("")
    } catch (error) {
        if (error instanceof SignedOut) {
            showSignedIn(false)
            notify(token ? "The rack refused that token." : "")
        } else {
            main.classList.add("stale")
            byId("summary").textContent = "No answer"
            notify("The gateway does not answer, so this page is out of date. Trying again.")
        }
    }
}

const useToken = given => {
    token = given.trim()
    localStorage.setItem("token", token)
    return refresh()
}

const repeat = async (action, pauseMs) => {
    if (!document.hidden && byId("sign-in").hidden) {await action()}
    setTimeout(repeat, pauseMs, action, pauseMs)
}

byId("sign-in").onsubmit = event => {
    event.preventDefault()
    useToken(byId("token").value)
    byId("token").value = ""
}
byId("sign-out").onclick = () => {
    player.pause()
    useToken("")
}
byId("chooser").onchange = ({target}) => {
    uploadAll([...target.files])
    target.value = ""
}
document.ondragover = document.ondragleave = document.ondrop = event => {
    event.preventDefault()
    main.classList.toggle("dragging", event.type === "dragover")
    if (event.type === "drop" && !readOnly && !main.hidden) {uploadAll([...event.dataTransfer.files])}
}
player.ontimeupdate = player.onpause = player.onplay = () => drawAudio(playing)

repeat(refresh, STATUS_EVERY_MS)
repeat(() => main.hidden || refreshAudio(), AUDIO_EVERY_MS)
