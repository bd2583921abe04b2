
function formatScaled(value, base, units) {
    let unit = 0;
    for (; value >= base && unit < units.length - 1; unit++)
        value /= base;
    return `${Number(value.toFixed(value < 10 ? 2 : 1))} ${units[unit]}`;
}

const formatBytes = n => formatScaled(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const formatTime = n => formatScaled(n, 1000, ["ns", "µs", "ms", "s"]);

function addShape(parent, tag, attributes, text = "") {
    const shape = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, value);
    shape.textContent = text;
    return parent.appendChild(shape);
}

// Positions are percentages, so the chart follows the window without being drawn again.
const along = fraction => `${100 * fraction}%`;

function drawByteAxis(svg, peak) {
    const step = 2 ** Math.ceil(Math.log2(Math.max(peak / 4, 1)));
    for (let bytes = 0; bytes <= peak; bytes += step) {
        const y = along(1 - bytes / peak);
        addShape(svg, "line", {x2: "100%", y1: y, y2: y});
        addShape(svg, "text", {x: -8, y, dy: 4, "text-anchor": "end"}, formatBytes(bytes));
    }
}

function drawTimeAxis(svg, duration) {
    const power = 10 ** Math.floor(Math.log10(Math.max(duration / 8, 1)));
    const step = power * [1, 2, 5, 10].find(factor => duration / (power * factor) <= 8);
    for (let time = 0; time <= duration; time += step) {
        const x = along(time / duration);
        addShape(svg, "line", {x1: x, x2: x, y2: "100%"});
        addShape(svg, "text", {x, y: "100%", dy: 16, "text-anchor": "middle"},
            time ? formatTime(time) : "0");
    }
}

function drawAreas(svg, memory, peak, duration) {
    const viewBox = `0 0 ${duration / memory.step_nanoseconds} 1`;
    const plot = addShape(svg, "svg", {viewBox, preserveAspectRatio: "none"});
    let floor = [];
    for (const {kind, bytes} of memory.timeline) {
        const roof = bytes.map((n, i) => (floor[i] ?? 1) - n / peak);
        const forth = roof.map((y, i) => `V${y}H${i + 1}`);
        const back = roof.map((_, i) => `V${floor[i] ?? 1}H${i}`).reverse();
        addShape(plot, "path", {"data-kind": kind, d: `M0 1${forth.join("")}${back.join("")}Z`});
        floor = roof;
    }
}

function drawPeak(svg, bytes, fraction) {
    const x = along(fraction);
    const anchor = fraction > 0.9 ? "end" : fraction < 0.1 ? "start" : "middle";
    addShape(svg, "line", {class: "peak", x1: x, x2: x, y2: "100%"});
    addShape(svg, "circle", {class: "peak", cx: x, r: 3});
    addShape(svg, "text", {class: "peak", x, y: -8, "text-anchor": anchor},
        `peak ${formatBytes(bytes)}`);
}

function drawTimeline(svg, memory, duration) {
    const peak = Math.max(memory.peak_bytes, 1);
    svg.replaceChildren();
    drawByteAxis(svg, peak);
    drawTimeAxis(svg, duration);
    drawAreas(svg, memory, peak, duration);
    drawPeak(svg, memory.peak_bytes, memory.peak_nanoseconds / duration);
}

function describeMoment({timeline, step_nanoseconds}, time) {
    const step = Math.floor(time / step_nanoseconds);
    const parts = timeline.map(({kind, bytes}) => ({kind, bytes: bytes[step] ?? 0}));
    return [`${formatBytes(sum(parts, "bytes"))} at ${formatTime(step * step_nanoseconds)}`,
        ...parts.reverse().map(({kind, bytes}) => `${kind}: ${formatBytes(bytes)}`)];
}
