/**
 * Draws at the canvas's size on screen, in its CSS colour, with what has been played in the accent.
 * @param {HTMLCanvasElement} canvas
 * @param {import("./takes.js").Take[]} takes drawn as their sum
 * @param {{seconds?: number, position?: number, levels?: number[]}} options
 */
export const drawWaveform = (canvas, takes, {seconds = takes[0]?.seconds, position = 0, levels} = {}) => {
    const width = canvas.width = Math.round(canvas.clientWidth * devicePixelRatio)
    const height = canvas.height = Math.round(canvas.clientHeight * devicePixelRatio)
    const pen = canvas.getContext("2d")
    if (!pen || takes.length === 0) {return}
    const style = getComputedStyle(canvas)
    const colours = [style.getPropertyValue("--accent"), style.color]
    for (let x = 0; x < width; x++) {
        let power = 0
        takes.forEach(({peaks, seconds: length}, at) => {
            const columnsToAPixel = peaks.length * seconds / length / width
            const first = Math.floor(x * columnsToAPixel)
            const last = Math.max(first + 1, Math.floor((x + 1) * columnsToAPixel))
            power += (Math.max(0, ...peaks.subarray(first, last)) * (levels?.[at] ?? 1)) ** 2
        })
        const reach = Math.max(0.5, Math.min(1, Math.sqrt(power)) * height / 2)
        pen.fillStyle = colours[x < width * position / seconds ? 0 : 1]
        pen.fillRect(x, height / 2 - reach, 1, 2 * reach)
    }
}
