// Sums samples by the program's own lines.

const NO_CALLER = {name: "no own line"};

// Returns the sums by each line's id. A stack counts for its innermost own line.
function ownSums(samples) {
    const sums = new Float64Array(allLines.size);
    for (const {stack, value} of samples)
        sums[stack.line.id] += value;
    return sums;
}

// Returns the sums by each line's id. A stack counts once for each line that it passes through.
function totalSums(samples) {
    const sums = ownSums(samples);
    const lastCounted = new Int32Array(allLines.size).fill(-1);
    samples.forEach(({stack, value}, index) => {
        lastCounted[stack.line.id] = index;
        for (const {ownLine} of value ? stack.frames : []) {
            if (ownLine && lastCounted[ownLine.id] !== index)
                sums[ownLine.id] += value;
            if (ownLine)
                lastCounted[ownLine.id] = index;
        }
    });
    return sums;
}

// Returns a row for each line that has a value here, or in one of the compared lists of samples.
function rowsOf(samples, compared, comparesTotals) {
    const [own, total] = [ownSums(samples), totalSums(samples)];
    const others = compared.map(comparesTotals ? totalSums : ownSums);
    const rows = new Map();
    for (const line of allLines.values())
        if (total[line.id] || others.some(sums => sums[line.id]))
            rows.set(line, {line, own: own[line.id], total: total[line.id], stacks: [],
                compared: others.map(sums => sums[line.id])});
    for (const {stack} of samples)
        rows.get(stack.line)?.stacks.push(stack);
    return [...rows.values()].sort((a, b) => b.own - a.own || b.total - a.total);
}

function callerOf({frames, line}) {
    return frames.findLast(({ownLine}) => ownLine && ownLine !== line)?.ownLine ?? NO_CALLER;
}

function librariesOf({stacks}) {
    return [...new Set(stacks.map(stack => stack.library))].filter(Boolean).sort().join(", ");
}

