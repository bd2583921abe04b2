// Draws memory over time. A scale is the {bytes, duration} at a chart's top and right edges.

// Positions are percentages, so a chart follows the window without being drawn again.
const along = fraction => `${100 * fraction}%`;

function addRule(svg, className, time, {duration}) {
    const x = along(time / duration);
    addShape(svg, "line", {class: className, x1: x, x2: x, y2: "100%"});
}

function drawByteAxis(svg, scale) {
    const step = 2 ** Math.ceil(Math.log2(Math.max(scale.bytes / 4, 1)));
    for (let bytes = 0; bytes <= scale.bytes; bytes += step) {
        const y = along(1 - bytes / scale.bytes);
        addShape(svg, "line", {x2: "100%", y1: y, y2: y});
        addShape(svg, "text", {x: -8, y, dy: 4, "text-anchor": "end"}, formatBytes(bytes));
    }
}

function drawTimeAxis(svg, scale) {
    const {duration} = scale;
    const unit = unitOf(duration, TIME_UNITS);
    const power = unit.size * 10 ** Math.floor(Math.log10(duration / unit.size / 8));
    const step = power * [1, 2, 5, 10].find(factor => duration / (power * factor) <= 8);
    for (let i = 0; i * step <= duration; i++) {
        addRule(svg, "", i * step, scale);
        addShape(svg, "text", {class: i % 2 ? "minor" : "", x: along(i * step / duration),
            y: "100%", dy: 16, "text-anchor": "middle"}, i ? formatIn(i * step, unit) : "0");
    }
}

function drawAreas(svg, memory, scale) {
    const viewBox = `0 0 ${scale.duration / memory.step_nanoseconds} 1`;
    const plot = addShape(svg, "svg", {viewBox, preserveAspectRatio: "none"});
    let floor = [];
    for (const {kind, bytes} of memory.timeline) {
        const roof = bytes.map((n, i) => (floor[i] ?? 1) - n / scale.bytes);
        const forth = roof.map((y, i) => `V${y}H${i + 1}`);
        const back = roof.map((_, i) => `V${floor[i] ?? 1}H${i}`).reverse();
        addShape(plot, "path", {"data-kind": kind, d: `M0 1${forth.join("")}${back.join("")}Z`});
        floor = roof;
    }
}

function drawHistory(svg, memory, history, topBytes) {
    const steps = history.map((bytes, i) =>
        `V${1 - bytes / topBytes}H${endOfMoment(memory, i) / memory.profile.duration}`);
    const plot = addShape(svg, "svg", {viewBox: "0 0 1 1", preserveAspectRatio: "none"});
    addShape(plot, "path", {class: "history", d: `M0 1${steps.join("")}V1Z`});
}

function drawPeak(svg, memory, scale) {
    const fraction = memory.peak_nanoseconds / scale.duration;
    const x = along(fraction);
    const anchor = fraction > 0.85 ? "end" : fraction < 0.15 ? "start" : "middle";
    addRule(svg, "peak", memory.peak_nanoseconds, scale);
    addShape(svg, "circle", {class: "peak", cx: x, r: 3});
    addShape(svg, "text", {class: "peak", x, y: -8, "text-anchor": anchor},
        `peak ${formatBytes(memory.peak_bytes)}`);
}

// A failure whose memory is unknown is marked on every chart of its process.
const failuresIn = memory =>
    memory.profile.failures.filter(failure => (failure.memory ?? memory) === memory);

function drawFailures(svg, memory, scale) {
    for (const {nanoseconds} of failuresIn(memory))
        addRule(svg, "failure", nanoseconds, scale);
}

function drawRange(svg, memory, {first, last}, {duration}) {
    const start = memory.moments[first].start_nanoseconds;
    addShape(svg, "rect", {class: "range", x: along(start / duration), height: "100%",
        width: along(Math.max(0, endOfMoment(memory, last) - start) / duration)});
}

function drawInstant(svg, {nanoseconds, bytes}, scale) {
    addRule(svg, "instant", nanoseconds, scale);
    addShape(svg, "circle", {class: "instant", cx: along(nanoseconds / scale.duration),
        cy: along(1 - bytes / scale.bytes), r: 4.5});
}

