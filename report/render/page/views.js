// A view gives each stack a value. Its readerFor takes a memory, which may be another process's,
// and returns the function from a stack to its value. Its instants are marked on the timeline.

const BYTES = {format: formatBytes, brief: formatBytes};
const TIME = {format: formatTime, brief: formatTime};
const ALLOCATIONS = {format: counted("allocation"), brief: formatCount};
const ENDINGS = {
    exit: {name: "Left at exit", meaning: "Bytes in use at exit"},
    running: {name: "Live now", meaning: "Bytes in use when this snapshot was taken"},
    abrupt: {name: "Live at the end", meaning: "Bytes in use when the process ended abruptly"},
};

const fieldView = (key, unit, rest) =>
    ({key, ...unit, ...rest, readerFor: () => stack => stack[key]});

function memoryViews({ending, short_lived_nanoseconds}) {
    return [
        fieldView("peak_bytes", BYTES, {name: "At the peak", blocks: "peak_blocks",
            meaning: "Bytes in use when this memory was fullest"}),
        fieldView("allocations", ALLOCATIONS, {name: "Allocations", bytes: "allocated_bytes",
            meaning: "Allocations over the whole profile"}),
        fieldView("short_lived", ALLOCATIONS, {name: "Short-lived",
            meaning: `Allocations freed within ${formatTime(short_lived_nanoseconds)}`}),
        fieldView("nanoseconds", TIME, {name: "Time", meaning: "Time spent in allocation calls"}),
        fieldView("left_bytes", BYTES, {...ENDINGS[ending], blocks: "left_blocks"}),
    ];
}

const COPY_VIEWS = [
    fieldView("copy_nanoseconds", TIME, {name: "Copy time", ofCopies: true, bytes: "copied_bytes",
        meaning: "Time in copies, with their waits for earlier kernels"}),
    fieldView("copied_bytes", BYTES, {name: "Copied", ofCopies: true,
        meaning: "Bytes copied between the host and any GPU"}),
];

const rangeReader = (range, read) => memory => {
    const found = momentsIn(memory, range);
    return stack => found ? read(stack, found) : 0;
};

function momentView(memory, range, {first, fullest, last}) {
    const instant = memory.moments[fullest];
    const [from, to] = [memory.moments[first].start_nanoseconds, endOfMoment(memory, last)];
    const time = formatTime(instant.nanoseconds);
    return {key: "moment", ...BYTES, name: `At ${time}`, instants: [instant], ofRange: true,
        meaning: `Bytes in use at ${time}, the fullest instant from ${formatTime(from)} ` +
            `to ${formatTime(to)}`,
        readerFor: rangeReader(range, (stack, found) => bytesAt(stack, found.fullest))};
}

function riseView({moments}, range, {first, last}) {
    const instants = [moments[first], moments[last]];
    const [from, to] = instants.map(({nanoseconds}) => formatTime(nanoseconds));
    return {key: "rise", ...BYTES, name: "Rise in the range", instants, ofRange: true,
        meaning: `Bytes gained from ${from} to ${to}, by the stacks that gained any`,
        readerFor: rangeReader(range, (stack, found) =>
            Math.max(0, bytesAt(stack, found.last) - bytesAt(stack, found.first)))};
}

function rangeViews(memory, range) {
    const found = range && momentsIn(memory, range);
    if (!found)
        return [];
    const moment = momentView(memory, range, found);
    return found.first === found.last ? [moment] : [moment, riseView(memory, range, found)];
}

// The rising stacks are shown when they held most, because a program may free them before its end.
function growthView({memory, stacks}) {
    const history = historyOf(stacks, memory);
    const index = history.lastIndexOf(Math.max(...history));
    const {nanoseconds} = memory.moments[index];
    const rising = new Set(stacks);
    return {key: "finding", ...BYTES, name: "Rising", only: rising, history,
        instants: [{nanoseconds, bytes: history[index]}],
        meaning: `Bytes of the rising stacks at ${formatTime(nanoseconds)}, when they held most`,
        readerFor: () => stack => bytesAt(stack, index)};
}

function failureView({nanoseconds, holders}) {
    const held = new Map(holders.map(({stack, bytes}) => [stack, bytes]));
    return {key: "finding", ...BYTES, name: "At the failure", only: held,
        instants: [{nanoseconds, bytes: sum(holders, "bytes")}],
        meaning: `Bytes in use when memory ran out, at ${formatTime(nanoseconds)}`,
        readerFor: () => stack => held.get(stack)};
}

// A program can copy without allocating, to a module's variables or another process's memory.
function viewsOf({profile, memory, range, finding}) {
    return [
        ...memory || !profile.copies.length ? memoryViews(profile) : [],
        ...profile.copies.length ? COPY_VIEWS : [],
        ...rangeViews(memory, range),
        ...finding ? [finding.holders ? failureView(finding) : growthView(finding)] : [],
    ];
}

// Returns {stack, value} for each stack that the choices cover, including those whose value is 0.
function measure({profile, memory, view, kind}) {
    const valueOf = view.readerFor(memory);
    const stacks = view.ofCopies ? profile.copies : (memory?.stacks ?? []).filter(stack =>
        (!kind || stack.kind === kind) && (!view.only || view.only.has(stack)));
    return stacks.map(stack => ({stack, value: valueOf(stack)}));
}

