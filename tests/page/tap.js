// Lets a test hear a page. `tapped(ms)` gives what went to the speakers for that long, as windows of
// 0.68 s that overlap: each is base64 of float32. An analyser fills on the audio thread, so a busy
// page cannot put a gap in one.
(() => {
    const connect = AudioNode.prototype.connect
    let analyser = null
    AudioNode.prototype.connect = function (target, ...rest) {
        if (target instanceof AudioDestinationNode) {
            analyser ??= new AnalyserNode(this.context, {fftSize: 32768})
            connect.call(this, analyser)
        }
        return connect.call(this, target, ...rest)
    }
    const snapshot = () => {
        const samples = new Float32Array(32768)
        analyser?.getFloatTimeDomainData(samples)
        return samples
    }
    const encoded = samples =>
        btoa(Array.from(new Uint8Array(samples.buffer), byte => String.fromCharCode(byte)).join(""))
    window.tapped = async (ms, taps = []) => {
        const windows = [snapshot()]
        for (const end = performance.now() + ms; performance.now() < end;) {
            if (taps.length > 0) {document.querySelector(taps.shift()).click()}
            await new Promise(resolve => setTimeout(resolve, 300))
            windows.push(snapshot())
        }
        return windows.map(encoded)
    }
    window.isSounding = () => snapshot().subarray(-256).some(sample => sample !== 0)
})()
