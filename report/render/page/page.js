
const $ = id => document.getElementById(id);
const profile = JSON.parse($("profile").textContent);
const duration = Math.max(profile.nanoseconds, 1);
const counted = noun => n => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const VIEWS = [
    {name: "At the peak", field: "peak_bytes", format: formatBytes, blocks: "peak_blocks",
        meaning: "Bytes in use when this memory was fullest"},
    {name: "Allocations", field: "allocations", format: counted("allocation"),
        bytes: "allocated_bytes", meaning: "Allocations over the whole profile"},
    {name: "Short-lived", field: "short_lived", format: counted("allocation"),
        meaning: `Allocations freed within ${formatTime(profile.short_lived_nanoseconds)}`},
    {name: "Time", field: "nanoseconds", format: formatTime,
        meaning: "Time spent in allocation calls"},
    {name: profile.at_exit ? "Left at exit" : "Live now", field: "left_bytes", format: formatBytes,
        blocks: "left_blocks",
        meaning: `Bytes in use ${profile.at_exit ? "at exit" : "when this snapshot was taken"}`},
    ...profile.copies.length ? [
        {name: "Copy time", field: "copy_nanoseconds", format: formatTime, ofCopies: true,
            bytes: "copied_bytes", meaning: "Time in copies, with their waits for earlier kernels"},
        {name: "Copied", field: "copied_bytes", format: formatBytes, ofCopies: true,
            meaning: "Bytes copied between the host and any GPU"},
    ] : [],
];

let memory, root;
let view = profile.memories.length ? VIEWS[0] : VIEWS.find(({ofCopies}) => ofCopies);

function element(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
}

function prepareStacks() {
    const other = {name: "(other stacks)"};
    const leaves = new Map(profile.stacks.map(({kind}) => [kind, {name: `${kind} memory`, kind}]));
    for (const {kind} of profile.copies)
        leaves.set(kind, {name: kind, kind});
    for (const frame of profile.frames) {
        frame.origin = frame.library ? "library" : frame.python ? "python" : "native";
        frame.text = [frame.name, frame.function, frame.file, frame.library].join("\n");
        frame.text = frame.text.toLowerCase();
    }
    for (const stack of [...profile.stacks, ...profile.copies]) {
        const frames = stack.frames.map(index => profile.frames[index]).reverse();
        stack.frames = [...(frames.length ? frames : [other]), leaves.get(stack.kind)];
    }
}

function withShare(value) {
    const percent = 100 * value / root.node.value;
    return `${view.format(value)} (${value && percent < 0.1 ? "<0.1" : percent.toFixed(1)}%)`;
}

function describeNode({frame, paths, value}) {
    const stacks = paths.map(path => path.stack);
    const blocks = view.blocks ? ` in ${counted("block")(sum(stacks, view.blocks))}` : "";
    const bytes = view.bytes ? `, ${formatBytes(sum(stacks, view.bytes))} in all` : "";
    const calls = view.ofCopies ? ` in ${counted("call")(sum(stacks, "copies"))}` : "";
    return [withShare(value) + blocks + calls + bytes, sourceLocation(frame.file, frame.line),
        frame.module, frame.function ?? frame.name];
}

function showTip(lines, x, y) {
    const tip = $("tip");
    const {clientWidth, clientHeight} = document.documentElement;
    tip.replaceChildren(...lines.filter(Boolean).map(line => element("div", {textContent: line})));
    tip.hidden = false;
    const top = y + 16 + tip.offsetHeight < clientHeight ? y + 16 : y - 24 - tip.offsetHeight;
    tip.style.left = `${Math.max(0, Math.min(x + 12, clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.max(0, top)}px`;
}

function hideTip() {
    $("tip").hidden = true;
}

function highlight() {
    for (const button of $("flame").children)
        button.classList.toggle("match", hasMatch(button.box.node));
}

function search() {
    const query = $("search").value.toLowerCase();
    const {paths, value} = root.node;
    for (const frame of profile.frames)
        frame.matched = query !== "" && frame.text.includes(query);
    for (const path of paths)
        path.matched = query !== "" && path.frames.some(frame => frame.matched);
    const matched = sum(paths.filter(path => path.matched), "value");
    $("matched").textContent = query && value ? `Matched ${withShare(matched)}` : "";
    highlight();
}

function zoom(box) {
    const hadFocus = $("flame").contains(document.activeElement);
    const button = drawFlame($("flame"), box);
    $("reset").disabled = box.row === 0;
    highlight();
    if (hadFocus)
        button.focus();
    hideTip();
}

function showView() {
    const {name: title, stacks} = view.ofCopies ? {name: "Copies", stacks: profile.copies} : memory;
    const kind = view.ofCopies ? "" : $("kind").value;
    const paths = stacks
        .filter(stack => stack[view.field] > 0 && (!kind || stack.kind === kind))
        .map(stack => makePath(stack, stack[view.field], $("fold").checked));
    const name = `${title}: ${view.format(sum(paths, "value"))}`;
    root = {node: makeNode({name}, paths, -1), row: 0};
    $("kind").disabled = Boolean(view.ofCopies);
    $("meaning").textContent = view.meaning;
    $("empty").textContent = `${view.meaning}: none.`;
    $("empty").hidden = paths.length > 0;
    $("flame").hidden = paths.length === 0;
    zoom(root);
    search();
}

function showMemory() {
    const index = $("memory").selectedIndex;
    memory = {...profile.memories[index], stacks: profile.stacks.filter(s => s.memory === index)};
    const kinds = memory.timeline.map(({kind}) => kind);
    $("peak").textContent = `${memory.name} peaked at ${formatBytes(memory.peak_bytes)} ` +
        `after ${formatTime(memory.peak_nanoseconds)}.`;
    $("besides").textContent = memory.besides;
    $("kind").replaceChildren(new Option("all", ""), ...kinds.map(kind => new Option(kind)));
    $("kind").parentNode.hidden = kinds.length < 2;
    $("kinds").replaceChildren(...kinds.map(kind => {
        const key = element("span", {className: "key", textContent: kind});
        key.dataset.kind = kind;
        return key;
    }));
    drawTimeline($("timeline"), memory, duration);
    showView();
}

// A program can copy without allocating, to a module's variables or another process's memory.
function showOnlyCopies() {
    $("timeline").parentNode.hidden = $("kind").parentNode.hidden = true;
    showView();
}

function showHeader() {
    const {program, pid, host, rank, at_exit, notes, memories} = profile;
    document.title = `${program} · ${document.title}`;
    $("program").textContent = program;
    $("process").textContent = [`process ${pid} on ${host}`, rank !== null && `rank ${rank}`,
        `${at_exit ? "ran for" : "snapshot after"} ${formatTime(profile.nanoseconds)}`,
    ].filter(Boolean).join(" · ");
    $("notes").append(...notes.map(note => element("li", {textContent: note})));
    $("memory").append(...memories.map(({name}) => new Option(name)));
    $("memory").parentNode.hidden = memories.length < 2;
}

function addViewButton(choice) {
    const radio = element("input", {type: "radio", name: "view", checked: choice === view});
    radio.onchange = () => {
        view = choice;
        showView();
    };
    $("views").appendChild(element("label")).append(radio, choice.name);
}

function listen() {
    $("memory").onchange = showMemory;
    $("kind").onchange = $("fold").onchange = showView;
    $("search").oninput = search;
    $("reset").onclick = () => zoom(root);
    $("flame").onclick = ({target}) => target.box && zoom(target.box);
    $("flame").onmousemove = ({target, x, y}) =>
        target.box ? showTip(describeNode(target.box.node), x, y) : hideTip();
    $("flame").addEventListener("focusin", ({target}) => {
        const {left, bottom} = target.getBoundingClientRect();
        if (target.matches(":focus-visible"))
            showTip(describeNode(target.box.node), left, bottom);
    });
    $("flame").addEventListener("focusout", hideTip);
    $("timeline").onmousemove = ({x, y}) => {
        const {left, width} = $("timeline").getBoundingClientRect();
        showTip(describeMoment(memory, Math.max(0, x - left) / width * duration), x, y);
    };
    $("flame").onmouseleave = $("timeline").onmouseleave = hideTip;
    document.onkeydown = ({key, target}) => {
        const clearsSearch = target === $("search") && target.value;
        if (key === "Escape" && !clearsSearch)
            zoom(root);
    };
}

prepareStacks();
showHeader();
VIEWS.filter(({ofCopies}) => ofCopies || profile.memories.length).forEach(addViewButton);
listen();
if (profile.memories.length)
    showMemory();
else
    showOnlyCopies();
