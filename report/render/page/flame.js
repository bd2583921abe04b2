"use strict";

const ROW_PIXELS = 22;
const NARROWEST = 1 / 300;
const NARROWEST_LABEL = 1 / 40;
const MOST_BOXES = 3000;
const GROUP_SIZE = 100;

const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);

// A path is a stack's frames, outermost first, and its value in one view. The box at depth d
// stands for the frames from starts[d] up to starts[d + 1].
function makePath(stack, value, fold) {
    const {frames} = stack;
    const starts = [];
    frames.forEach((frame, i) => {
        if (!(fold && frame.library && frame.library === frames[i - 1]?.library))
            starts.push(i);
    });
    return {stack, frames, starts, value};
}

function makeNode(frame, paths, depth) {
    return {frame, paths, depth, value: sum(paths, "value"), children: null};
}

// The whole tree can have millions of nodes, so only those that get drawn are built.
function childrenOf(node) {
    if (node.children)
        return node.children;
    const depth = node.depth + 1;
    const byFrame = new Map();
    for (const path of node.frame.kind ? [] : node.paths) {
        const frame = path.frames[path.starts[depth]];
        let child = byFrame.get(frame);
        if (!child)
            byFrame.set(frame, child = makeNode(frame, [], depth));
        child.paths.push(path);
        child.value += path.value;
    }
    node.children = [...byFrame.values()].sort((a, b) => b.value - a.value);
    return node.children;
}

// Children too small to draw share boxes, so that zooming can still reach each of them.
function groupSmall(node, least) {
    const shown = childrenOf(node).filter(child => child.value >= least);
    const small = node.children.slice(shown.length);
    while (small.length) {
        const children = small.splice(0, GROUP_SIZE);
        const frame = {name: `(${children.length} more)`};
        const paths = children.flatMap(child => child.paths);
        shown.push({...makeNode(frame, paths, node.depth + 1), children, isGroup: true});
    }
    return shown;
}

// Returns the top box and those below it. Their edges are fractions of the graph's width.
function layOut(top, narrowest = NARROWEST) {
    const whole = top.node.value;
    const boxes = [{...top, left: 0, width: 1}];
    for (const parent of boxes) {
        const isTop = parent === boxes[0];
        if (parent.node.isGroup && !isTop)
            continue;
        let left = parent.left;
        for (const node of groupSmall(parent.node, whole * (isTop ? NARROWEST : narrowest))) {
            boxes.push({node, parent, row: parent.row + 1, left, width: node.value / whole});
            left += node.value / whole;
        }
        if (boxes.length > MOST_BOXES)
            return layOut(top, narrowest * 2);
    }
    return boxes;
}

// A box also matches for the frames that it hides.
function hasMatch({frame, paths, depth, isGroup}) {
    if (frame.matched || !(frame.library || isGroup))
        return Boolean(frame.matched);
    return paths.some(({frames, starts, matched}) => {
        if (!matched)
            return false;
        const end = isGroup ? frames.length : starts[depth + 1];
        for (let i = starts[depth]; i < end; i++)
            if (frames[i].matched)
                return true;
        return false;
    });
}

function sourceLocation(file, line) {
    return file && line ? `${file}:${line}` : file;
}

function frameLabel({name, file, line, library}) {
    const where = sourceLocation(file?.split("/").pop(), line);
    return [library ? `${library}: ${name}` : name, where].filter(Boolean).join(" · ");
}

function drawBox(box, isAncestor) {
    const {frame} = box.node;
    const button = document.createElement("button");
    button.box = box;
    button.textContent = frameLabel(frame);
    button.className = frame.origin ?? "";
    button.classList.toggle("ancestor", isAncestor);
    button.classList.toggle("narrow", box.width < NARROWEST_LABEL);
    if (frame.kind)
        button.dataset.kind = frame.kind;
    button.style.top = `${box.row * ROW_PIXELS}px`;
    // Held by its right edge, a group of the minimum width grows over its sibling, not outwards.
    button.style.right = `${100 * (1 - box.left - box.width)}%`;
    button.style.width = `${100 * box.width}%`;
    return button;
}

// Returns the top box's button.
function drawFlame(graph, top) {
    const boxes = layOut(top);
    const buttons = boxes.map(box => drawBox(box, false));
    for (let box = top.parent; box; box = box.parent)
        buttons.unshift(drawBox({...box, left: 0, width: 1}, true));
    graph.replaceChildren(...buttons);
    graph.style.height = `${(boxes.at(-1).row + 1) * ROW_PIXELS}px`;
    return buttons[top.row];
}
