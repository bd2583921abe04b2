// Lists the rising lines and the out-of-memory errors of every process, at the top of the page.

const MOST_RISES = 3;
const MOST_FAILURES = 2;
const MOST_HOLDERS = 5;
const MOST_CALLERS = 2;

function findingHead(finding, label, ...buttons) {
    const where = profiles.length > 1 ? ` in ${finding.profile.name}` : "";
    return element("div", {className: "head"},
        element("p", {}, element("strong", {}, label + where), " ",
            span("sentence", finding.sentence)),
        buttons.length > 0 && element("span", {className: "actions"}, ...buttons));
}

function drawRise(rise) {
    const show = button("Show its stacks", () => openFinding(rise, choices.display));
    return element("article", {className: "rising"}, findingHead(rise, "Rising", show));
}

function holderRow({label, source, bytes, isCaller}, whole) {
    return element("tr", {className: isCaller ? "caller quiet" : ""},
        shaded(figureCell(bytes, formatBytes), "meter", isCaller ? 0 : bytes / whole),
        element("td", {title: label}, span("clipped", label)),
        element("td", {className: "source"}, span("clipped", source?.trim())));
}

// Returns the largest groups of holders that share a line, and then one entry for all the rest.
function largestGroups(holders, lineOfStack, most, noun) {
    const byLine = new Map();
    for (const holder of holders)
        getOrAdd(byLine, lineOfStack(holder.stack), () => []).push(holder);
    const groups = Array.from(byLine, ([line, members]) =>
        ({label: frameLabel(line), source: line.source, bytes: sum(members, "bytes"), members}));
    const rest = groups.sort((a, b) => b.bytes - a.bytes).splice(most);
    const remainder = {label: counted(noun)(rest.length), bytes: sum(rest, "bytes"), members: []};
    return rest.length ? [...groups, remainder] : groups;
}

// A program's wrapper can be the line of every block, and then only its callers tell them apart.
function withCallers(group) {
    const callers = largestGroups(group.members, callerOf, MOST_CALLERS, "other caller")
        .map(caller => ({...caller, label: `from ${caller.label}`, isCaller: true}));
    return callers.length > 1 ? [group, ...callers] : [group];
}

function drawHolders({holders, memory}) {
    const whole = sum(holders, "bytes");
    const groups = largestGroups(holders, stack => stack.line, MOST_HOLDERS, "other line");
    return element("table", {className: "holders"},
        element("caption", {}, `These lines held ${formatBytes(whole)} of ${memory.name} then:`),
        ...groups.flatMap(withCallers).map(group => holderRow(group, whole)));
}

function drawFact({bytes, text}) {
    if (bytes === null)
        return element("tr", {}, element("td", {colSpan: 2}, text));
    return element("tr", {}, figureCell(bytes, formatBytes),
        element("td", {title: text}, span("clipped", text)));
}

function drawFailedStack(frames) {
    const itemOf = frame => element("li", {className: frame.library ? "quiet" : ""},
        frameLabel(frame), " ", frame.source && element("code", {}, frame.source.trim()));
    return element("ol", {}, ...frames.map(itemOf));
}

function drawFailure(failure) {
    const {memory, holders, frames, nanoseconds, cause, facts} = failure;
    const hasHolders = Boolean(memory) && holders.length > 0;
    const buttons = hasHolders ? [button("Flame graph", () => openFinding(failure, "flame")),
        button("Table", () => openFinding(failure, "table"))] : [];
    return element("article", {className: "failed"},
        findingHead(failure, `After ${formatTime(nanoseconds)}`, ...buttons),
        cause && element("p", {className: "cause"}, cause),
        hasHolders && drawHolders(failure),
        facts.length > 0 && element("table", {className: "facts"}, ...facts.map(drawFact)),
        frames.length > 0 && disclosure("The failing stack", () => [drawFailedStack(frames)]));
}

function addFindings(findings, most, draw, noun) {
    const rest = findings.slice(most);
    const summary = counted(`more ${noun}`)(rest.length);
    $("findings").append(...findings.slice(0, most).map(draw));
    if (rest.length)
        $("findings").append(disclosure(summary, () => rest.map(draw)));
}

// Each process's last failure leads, because the process survived its others. Among those the
// earliest leads, because one rank's failure often causes the rest.
function sortedFailures() {
    const timeOf = ({profile, nanoseconds}) => profile.started + nanoseconds / 1e9;
    const isLast = failure => failure === greatest(failure.profile.failures, "nanoseconds");
    const failures = profiles.flatMap(profile => profile.failures);
    failures.sort((a, b) => timeOf(a) - timeOf(b));
    return [...failures.filter(isLast), ...failures.filter(failure => !isLast(failure))];
}

function showFindings() {
    addFindings(profiles.flatMap(profile => profile.growth), MOST_RISES, drawRise, "rising line");
    addFindings(sortedFailures(), MOST_FAILURES, drawFailure, "out-of-memory error");
}

