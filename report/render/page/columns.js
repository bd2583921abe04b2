// The columns of the table. Each has a name, a valueOf to sort by, and a cellOf to draw a row.
// The last row sums only the columns of the present view, because the rows cover only that view.

const collator = new Intl.Collator("en", {numeric: true});

function textColumn(name, className, valueOf) {
    return {name, isText: true, valueOf, cellOf: row =>
        element("td", {className, title: valueOf(row)}, span("clipped", valueOf(row)))};
}

function figureCell(value, format) {
    return element("td", {className: value ? "figure" : "figure quiet"},
        value ? format(value) : "–");
}

function figureColumn(name, title, format, valueOf) {
    return {name, title, valueOf, format, cellOf: row => figureCell(valueOf(row), format)};
}

function shaded(cell, className, fraction) {
    cell.classList.add(className);
    cell.style.setProperty("--share", `${100 * fraction || 0}%`);
    return cell;
}

function lineCell({line}) {
    const where = sourceLocation(line.file, line.line);
    const label = [span("clipped", line.name), " ", span("quiet", shortLocation(line))];
    const title = [line.function ?? line.name, where].filter(Boolean).join("\n");
    const name = line.origin ?
        element("button", {onclick: () => findInFlame(where ?? line.name)}, ...label) :
        element("span", {}, ...label);
    return element("td", {className: `line ${line.origin ?? ""}`, title}, name);
}

function leadingColumns(view, whole) {
    const own = figureColumn("Own", "The stacks whose innermost own line this is", view.brief,
        row => row.own);
    const share = figureColumn("Share", "Own, as a share of the whole view",
        value => formatShare(value, whole), row => row.own);
    const total = figureColumn("Total", "All the stacks that pass through this line", view.brief,
        row => row.total);
    return [
        {name: "Line", isText: true, cellOf: lineCell,
            valueOf: ({line}) => `${shortLocation(line) ?? ""} ${line.name}`},
        {...own, isSummed: true, cellOf: row => shaded(own.cellOf(row), "meter", row.own / whole)},
        {...share, isSummed: true},
        total,
        textColumn("Source", "source", ({line}) => line.source?.trim() ?? ""),
    ];
}

function historyColumn(memory) {
    const cellOf = ({stacks}) => {
        const cell = element("td", {className: "history"});
        const history = historyOf(stacks, memory);
        const most = Math.max(0, ...history);
        cell.title = `At most ${formatBytes(most)}`;
        if (most)
            drawHistory(addShape(cell, "svg", {}), memory, history, most);
        return cell;
    };
    return {name: "Over time", title: "The line's own bytes, each on its own scale", cellOf};
}

function detailColumns({view, profile, memory}) {
    const fieldColumn = (name, title, format, key) =>
        figureColumn(name, title, format, row => sum(row.stacks, key));
    const library = textColumn("Library", "quiet", librariesOf);
    const others = (view.ofCopies ? COPY_VIEWS : memoryViews(profile))
        .filter(({key}) => ![view.key, "short_lived", "nanoseconds"].includes(key))
        .map(({name, meaning, brief, key}) => fieldColumn(name, meaning, brief, key));
    if (view.ofCopies)
        return [library, fieldColumn("Calls", "Calls that copy", formatCount, "copies"), ...others];
    const blocks = view.blocks && fieldColumn("Blocks", "Live blocks", formatCount, view.blocks);
    return [library, historyColumn(memory), blocks, ...others].filter(Boolean);
}

// A process's cell is shaded by how far it is above the row's least, so equal rows stay plain.
function processColumn({name}, index, {view, comparesTotals}) {
    const title = `${comparesTotals ? "Total" : "Own"}, in ${name}`;
    const column = figureColumn(name, title, view.brief, row => row.compared[index]);
    const excess = ({compared}) =>
        (compared[index] - Math.min(...compared)) / Math.max(...compared);
    return {...column, isSummed: !comparesTotals,
        cellOf: row => shaded(column.cellOf(row), "excess", excess(row))};
}

function comparingColumns(choices) {
    const spread = figureColumn("Spread", "The most that any process has, less the least",
        choices.view.brief, ({compared}) => Math.max(...compared) - Math.min(...compared));
    const most = textColumn("Most in", "quiet", row => spread.valueOf(row) ?
        profiles[row.compared.indexOf(Math.max(...row.compared))].name : "");
    return [spread, most, ...profiles.map((profile, i) => processColumn(profile, i, choices))];
}

