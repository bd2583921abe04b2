// Finds the moments of a memory. A range is two times, {anchor, head}, in either order.

function momentAt({moments}, time) {
    return Math.max(0, moments.findLastIndex(moment => moment.start_nanoseconds <= time));
}

function endOfMoment({moments, profile}, index) {
    return moments[index + 1]?.start_nanoseconds ?? profile.duration;
}

// Returns a time for which momentAt gives the index, even if the instant is on the boundary.
function timeInMoment({moments}, index) {
    const next = moments[index + 1]?.start_nanoseconds ?? Infinity;
    return Math.min(moments[index].nanoseconds, next - 1);
}

// Returns the indexes of the first, fullest and last moments, or null after the process's end.
function momentsIn(memory, {anchor, head}) {
    const [from, to] = [Math.min(anchor, head), Math.max(anchor, head)];
    if (!memory?.moments.length || from > memory.profile.duration)
        return null;
    const [first, last] = [momentAt(memory, from), momentAt(memory, to)];
    const fullest = greatest(memory.moments.slice(first, last + 1), "bytes");
    return {first, last, fullest: memory.moments.indexOf(fullest)};
}

const bytesAt = (stack, index) => stack.history[index] ?? 0;

function historyOf(stacks, {moments}) {
    const totals = moments.map(() => 0);
    for (const {history} of stacks)
        history.forEach((bytes, index) => totals[index] += bytes);
    return totals;
}

