// Draws the table of lines, and sorts it.

// A browser is slow to lay out thousands of rows, so the table grows on request.
const ROWS_AT_ONCE = 100;

const table = {rows: [], columns: [], sortedBy: "Own", isAscending: false, limit: ROWS_AT_ONCE};

function sortedRows(rows, {valueOf, isText}) {
    const compare = isText ? collator.compare : (a, b) => a - b;
    const sign = table.isAscending ? 1 : -1;
    return rows.map(row => ({row, key: valueOf(row)}))
        .sort((a, b) => sign * compare(a.key, b.key)).map(({row}) => row);
}

function sortTable(column) {
    table.isAscending = column.name === table.sortedBy ? !table.isAscending : !!column.isText;
    table.sortedBy = column.name;
    drawTable();
    $("lines").querySelector("[aria-sort] button").focus();
}

function headCell(column) {
    const {name, title = "", valueOf, format} = column;
    const cell = element("th", {scope: "col", title, className: format ? "figure" : ""},
        valueOf ? button(name, () => sortTable(column)) : name);
    if (name === table.sortedBy)
        cell.ariaSort = table.isAscending ? "ascending" : "descending";
    return cell;
}

function footRow(rows) {
    const cellOf = ({isSummed, valueOf, format}) => isSummed ?
        figureCell(rows.reduce((total, row) => total + valueOf(row), 0), format) : element("td");
    return element("tr", {}, element("td", {}, counted("line")(rows.length)),
        ...table.columns.slice(1).map(cellOf));
}

function searchedRows() {
    const query = $("search").value;
    const matches = matcherFor(query);
    return table.rows.filter(row =>
        !query.trim() || row.line.matched || matches({library: librariesOf(row)}));
}

function drawTable() {
    const {columns, limit} = table;
    if (!columns.some(({name}) => name === table.sortedBy))
        Object.assign(table, {sortedBy: "Own", isAscending: false});
    const rows = sortedRows(searchedRows(), columns.find(({name}) => name === table.sortedBy));
    const drawRow = row => element("tr", {}, ...columns.map(column => column.cellOf(row)));
    $("lines").replaceChildren(
        element("thead", {}, element("tr", {}, ...columns.map(headCell))),
        element("tbody", {}, ...rows.slice(0, limit).map(drawRow)),
        element("tfoot", {}, footRow(rows)));
    $("more").hidden = rows.length <= limit;
    $("more").textContent = `Show more of the other ${counted("line")(rows.length - limit)}`;
}

function showMoreRows() {
    table.limit *= 2;
    drawTable();
}

// A finding belongs to one process, so its view has nothing to compare.
const isCompared = view => profiles.length > 1 && !view.only;

function comparedSamples(choices) {
    if (!isCompared(choices.view))
        return [];
    return profiles.map(profile =>
        measure({...choices, profile, memory: counterpart(choices.memory, profile)}));
}

function showTable(choices, samples) {
    const compared = comparedSamples(choices);
    table.rows = rowsOf(samples, compared, choices.comparesTotals);
    table.columns = [...leadingColumns(choices.view, sum(samples, "value")),
        ...compared.length ? comparingColumns(choices) : detailColumns(choices)];
    table.limit = ROWS_AT_ONCE;
    drawTable();
}

