// The call tree behind the flame graph, and the places of its boxes.

const NARROWEST = 1 / 300;
const MOST_BOXES = 3000;
const GROUP_SIZE = 100;

// The box at depth d starts with frames[starts[d]]. The last frame is the kind of memory, which
// ends an inverted stack too.
function startsOf(frames, {isFolded, isInverted}) {
    const starts = [];
    for (let i = 0; i < frames.length - 1; i++)
        if (!(isFolded && continuesLibrary(frames, i)))
            starts.push(i);
    if (isInverted)
        starts.reverse();
    starts.push(frames.length - 1);
    return starts;
}

// A stack keeps its starts, because a drag along the timeline builds a tree for each moment.
function makePath({stack, value}, shape) {
    if (stack.shape?.isFolded !== shape.isFolded || stack.shape.isInverted !== shape.isInverted)
        Object.assign(stack, {shape, starts: startsOf(stack.frames, shape)});
    return {stack, frames: stack.frames, starts: stack.starts, value};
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

function boxMatches({stack, frames, starts}, depth) {
    let i = starts[depth];
    while (!frames[i].matched && stack.shape.isFolded && continuesLibrary(frames, i + 1))
        i++;
    return Boolean(frames[i].matched);
}

// A box also matches for the frames that it hides.
function hasMatch({frame, paths, depth, isGroup}) {
    if (frame.matched || !(frame.library || isGroup))
        return Boolean(frame.matched);
    const hidesMatch = path => isGroup ?
        path.starts.some((_, at) => at >= depth && boxMatches(path, at)) : boxMatches(path, depth);
    return paths.some(path => path.stack.matched && hidesMatch(path));
}

