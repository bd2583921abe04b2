// The large chart, on which the pointer and the keyboard choose a range of moments.

// A hand moves a little during a click, which must not reach into the next moment.
const LEAST_DRAG_PIXELS = 4;

const scaleOf = memory =>
    ({bytes: Math.max(memory.peak_bytes, 1), duration: memory.profile.duration});

function drawLegend(memory) {
    const keys = memory.timeline.map(({kind}) => {
        const key = span("key", kind);
        key.dataset.kind = kind;
        return key;
    });
    $("kinds").replaceChildren(...keys);
    $("failure-key").hidden = failuresIn(memory).length === 0;
}

function drawTimeline(memory) {
    const [svg, scale] = [$("timeline"), scaleOf(memory)];
    svg.replaceChildren();
    drawByteAxis(svg, scale);
    drawTimeAxis(svg, scale);
    drawAreas(svg, memory, scale);
    drawPeak(svg, memory, scale);
    drawFailures(svg, memory, scale);
    addShape(svg, "g", {id: "marks"});
    drawLegend(memory);
}

function describeChoice({memory, view, range}) {
    const shown = (view.instants ?? []).map(({bytes, nanoseconds}) =>
        `${formatBytes(bytes)} at ${formatTime(nanoseconds)}`).join(" and ");
    $("shown").textContent = shown && `Showing ${shown}`;
    $("hint").hidden = Boolean(shown);
    $("clear").hidden = !shown;
    Object.assign($("timeline"), {ariaValueMax: memory.moments.length - 1,
        ariaValueNow: momentAt(memory, range?.head ?? memory.peak_nanoseconds),
        ariaValueText: shown || "No moment is chosen"});
}

function markTimeline(choices) {
    const {memory, view, range} = choices;
    const [marks, scale] = [$("marks"), scaleOf(memory)];
    marks.replaceChildren();
    if (view.ofRange)
        drawRange(marks, memory, momentsIn(memory, range), scale);
    if (view.history)
        drawHistory(marks, memory, view.history, scale.bytes);
    for (const instant of view.instants ?? [])
        drawInstant(marks, instant, scale);
    $("rising-key").hidden = !view.history;
    describeChoice(choices);
}

function describeTime({timeline, step_nanoseconds}, time) {
    const step = Math.min(Math.floor(time / step_nanoseconds), timeline[0]?.bytes.length - 1);
    const parts = timeline.map(({kind, bytes}) => ({kind, bytes: bytes[step] ?? 0}));
    return [`${formatBytes(sum(parts, "bytes"))} at ${formatTime(time)}`,
        ...parts.reverse().map(({kind, bytes}) => `${kind}: ${formatBytes(bytes)}`)];
}

function timeAt(x) {
    const {left, width} = $("timeline").getBoundingClientRect();
    return Math.round(Math.max(0, Math.min((x - left) / width, 1)) * choices.profile.duration);
}

function listenToPointer(svg) {
    let pressedAt = null;
    svg.onpointerdown = ({button, pointerId, x}) => {
        if (button !== 0)
            return;
        pressedAt = x;
        svg.setPointerCapture(pointerId);
        chooseRange({anchor: timeAt(x), head: timeAt(x)});
    };
    svg.onpointermove = ({x, y}) => {
        const isFar = Math.abs(x - pressedAt) >= LEAST_DRAG_PIXELS;
        if (pressedAt !== null)
            chooseRange({anchor: timeAt(pressedAt), head: timeAt(isFar ? x : pressedAt)});
        showTip(describeTime(choices.memory, timeAt(x)), x, y);
    };
    svg.onpointerup = svg.onpointercancel = () => pressedAt = null;
    svg.onpointerleave = hideTip;
}

// The keys start from the instant that the page shows, which is the peak if none was chosen.
function moveByKey(event) {
    const {memory, range, view} = choices;
    const from = view.ofRange ? range.head :
        view.instants?.[0].nanoseconds ?? memory.peak_nanoseconds;
    const [at, last] = [momentAt(memory, from), memory.moments.length - 1];
    const to = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last, Enter: at}[event.key];
    if (to === undefined || last < 0 || event.altKey || event.ctrlKey || event.metaKey)
        return;
    event.preventDefault();
    const head = timeInMoment(memory, Math.max(0, Math.min(to, last)));
    const anchor = view.ofRange ? range.anchor : from;
    chooseRange({anchor: event.shiftKey ? anchor : head, head});
}

function listenToTimeline() {
    listenToPointer($("timeline"));
    $("timeline").onkeydown = moveByKey;
}

