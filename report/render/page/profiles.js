// Reads the page's data, and replaces its indexes with the objects that they stand for.

const OTHER_STACKS = {name: "(other stacks)"};

const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
const greatest = (items, field) =>
    items.reduce((best, item) => item[field] > best[field] ? item : best, items[0]);
const continuesLibrary = (frames, i) =>
    Boolean(frames[i].library) && frames[i].library === frames[i - 1]?.library;

function getOrAdd(map, key, make) {
    if (!map.has(key))
        map.set(key, make());
    return map.get(key);
}

// Processes number their frames differently, so they are compared through these shared lines.
const allLines = new Map();
const kindFrames = new Map();

function lineOf(frame) {
    const key = JSON.stringify([frame.function ?? frame.name, frame.file ?? frame.module,
        frame.line]);
    const line = getOrAdd(allLines, key, () => ({...frame, id: allLines.size}));
    line.source ??= frame.source;
    return line;
}

function linkFrame(frame) {
    frame.origin = frame.library ? "library" : frame.python ? "python" : "native";
    frame.ownLine = frame.library ? null : lineOf(frame);
}

// A stack's line is its innermost own one. A stack that has none goes by its library.
function linkLine(stack, innermostFirst) {
    stack.library = innermostFirst[0]?.library;
    stack.line = innermostFirst.find(frame => frame.ownLine)?.ownLine ??
        lineOf(stack.library ? {name: `(no own line, in ${stack.library})`} : OTHER_STACKS);
}

// The frames become outermost first, and end with one for the kind of memory or copy.
function linkStack(stack, profile) {
    const {kind, memory} = stack;
    const frames = stack.frames.map(index => profile.frames[index]);
    const name = memory === null ? kind : `${kind} memory`;
    linkLine(stack, frames);
    stack.frames = frames.length ? frames.reverse() : [OTHER_STACKS];
    stack.frames.push(getOrAdd(kindFrames, kind, () => ({name, kind})));
}

function linkFindings(profile) {
    const {growth, failures, memories, stacks, frames} = profile;
    for (const finding of [...growth, ...failures])
        Object.assign(finding, {profile, memory: memories[finding.memory]});
    for (const rise of growth)
        rise.stacks = rise.stacks.map(index => stacks[index]);
    for (const failure of failures) {
        failure.frames = failure.frames.map(index => frames[index]);
        failure.holders = failure.holders.map(({stack, bytes}) => ({stack: stacks[stack], bytes}));
    }
}

function linkProfile(profile) {
    profile.duration = Math.max(profile.nanoseconds, 1);
    profile.frames.forEach(linkFrame);
    for (const stack of [...profile.stacks, ...profile.copies])
        linkStack(stack, profile);
    profile.memories.forEach((memory, index) => Object.assign(memory,
        {profile, stacks: profile.stacks.filter(stack => stack.memory === index)}));
    linkFindings(profile);
}

function nameOf({rank, pid}, all) {
    if (rank === null)
        return `process ${pid}`;
    const isShared = all.filter(other => other.rank === rank).length > 1;
    return isShared ? `rank ${rank}, process ${pid}` : `rank ${rank}`;
}

// A shell lists rank10 before rank2, so the profiles are sorted here.
function readProfiles() {
    const first = JSON.parse($("profile").textContent);
    const all = [first, ...first.others].sort((a, b) => (a.rank ?? -1) - (b.rank ?? -1));
    for (const profile of all) {
        profile.name = nameOf(profile, all);
        linkProfile(profile);
    }
    return all;
}

function mainMemory({memories}) {
    return greatest(memories.filter(({name}) => name !== "Host"), "peak_bytes") ?? memories[0];
}

// Each rank usually has a GPU of its own, so fullest GPUs are paired whatever their numbers.
function counterpart(memory, profile) {
    if (!memory || (memory.name !== "Host" && memory === mainMemory(memory.profile)))
        return mainMemory(profile);
    return profile.memories.find(({name}) => name === memory.name);
}

const profiles = readProfiles();

