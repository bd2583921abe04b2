// Draws the flame graph, and zooms it.

const ROW_PIXELS = 22;
const NARROWEST_LABEL = 1 / 40;

const flame = {root: null, view: null};

function drawBox(box, isAncestor) {
    const {frame, value} = box.node;
    const drawn = element("button", {box, className: frame.origin ?? ""},
        span("label", frameLabel(frame)), " ", span("size", flame.view.brief(value)));
    drawn.classList.toggle("ancestor", isAncestor);
    drawn.classList.toggle("narrow", box.width < NARROWEST_LABEL);
    if (frame.kind)
        drawn.dataset.kind = frame.kind;
    drawn.style.top = `${box.row * ROW_PIXELS}px`;
    // Held by its right edge, a group of the minimum width grows over its sibling, not outwards.
    drawn.style.right = `${100 * (1 - box.left - box.width)}%`;
    drawn.style.width = `${100 * box.width}%`;
    return drawn;
}

// Returns the top box's button.
function drawBoxes(top) {
    const boxes = layOut(top);
    const buttons = boxes.map(box => drawBox(box, false));
    for (let box = top.parent; box; box = box.parent)
        buttons.unshift(drawBox({...box, left: 0, width: 1}, true));
    $("flame").replaceChildren(...buttons);
    $("flame").style.height = `${(boxes.at(-1).row + 1) * ROW_PIXELS}px`;
    return buttons[top.row];
}

function highlightFlame() {
    for (const drawn of $("flame").children)
        drawn.classList.toggle("match", hasMatch(drawn.box.node));
}

function zoom(box) {
    const hadFocus = $("flame").contains(document.activeElement);
    const top = drawBoxes(box);
    $("reset").disabled = box.row === 0;
    highlightFlame();
    if (hadFocus)
        top.focus();
    hideTip();
}

function showFlame({view, memory, display, isFolded}, samples) {
    const shape = {isFolded, isInverted: display === "inverted"};
    const paths = samples.filter(({value}) => value > 0).map(sample => makePath(sample, shape));
    const name = view.ofCopies ? "Copies" : memory?.name;
    Object.assign(flame, {view, root: {node: makeNode({name}, paths, -1), row: 0}});
    zoom(flame.root);
}

function describeNode({frame, paths, value}) {
    const {view, root} = flame;
    const stacks = paths.map(path => path.stack);
    const blocks = view.blocks ? ` in ${counted("block")(sum(stacks, view.blocks))}` : "";
    const bytes = view.bytes ? `, ${formatBytes(sum(stacks, view.bytes))} in all` : "";
    const calls = view.ofCopies ? ` in ${counted("call")(sum(stacks, "copies"))}` : "";
    const figure = `${view.format(value)} (${formatShare(value, root.node.value)})`;
    return [figure + blocks + calls + bytes, frame.source, sourceLocation(frame.file, frame.line),
        frame.module, frame.function ?? frame.name];
}

function listenToFlame() {
    const boxOf = target => target.closest("button")?.box;
    $("reset").onclick = () => zoom(flame.root);
    $("flame").onclick = ({target}) => boxOf(target) && zoom(boxOf(target));
    $("flame").onmousemove = ({target, x, y}) =>
        boxOf(target) ? showTip(describeNode(boxOf(target).node), x, y) : hideTip();
    $("flame").onmouseleave = hideTip;
    $("flame").addEventListener("focusout", hideTip);
    $("flame").addEventListener("focusin", ({target}) => {
        const {left, bottom} = target.getBoundingClientRect();
        if (target.matches(":focus-visible"))
            showTip(describeNode(target.box.node), left, bottom);
    });
}

