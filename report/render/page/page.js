// Holds the reader's choices, and redraws what each choice affects.

const DISPLAYS = {flame: "Flame graph", inverted: "Inverted", table: "Table"};

const choices = {profile: null, memory: null, view: null, range: null, finding: null, kind: "",
    display: "flame", isFolded: true, comparesTotals: false};
let samples = [];

function search() {
    const {profile, view} = choices;
    const [query, whole] = [$("search").value, sum(samples, "value")];
    const matched = markMatches(query, profile, samples);
    $("matched").textContent = query.trim() && whole ?
        `Matched ${view.format(matched)} (${formatShare(matched, whole)})` : "";
}

function showSamples() {
    const {view, display} = choices;
    const isTable = display === "table";
    samples = measure(choices);
    search();
    (isTable ? showTable : showFlame)(choices, samples);
    const isEmpty = isTable ? table.rows.length === 0 : flame.root.node.value === 0;
    $("empty").textContent = `${view.meaning}: none.`;
    $("empty").hidden = !isEmpty;
    $("flame").hidden = isEmpty || isTable;
    $("table").hidden = isEmpty || !isTable;
    $("reset").hidden = $("fold").parentNode.hidden = isTable;
    $("totals").parentNode.hidden = !isTable || !isCompared(view);
    checkRadio($("displays"), display);
}

function chooseView(view) {
    choices.view = view;
    checkRadio($("views"), view.key);
    $("kind").disabled = Boolean(view.ofCopies);
    $("meaning").textContent = view.meaning;
    if (choices.memory)
        markTimeline(choices);
    showSamples();
}

// Chooses the first of the keys that is on offer, or else the first view.
function offerViews(...keys) {
    const views = viewsOf(choices);
    $("views").replaceChildren(...views.map(view =>
        radioLabel("view", view.key, () => chooseView(view), view.name)));
    chooseView(keys.map(key => views.find(view => view.key === key)).find(Boolean) ?? views[0]);
}

function offerKinds(memory) {
    const kinds = memory?.timeline.map(({kind}) => kind) ?? [];
    choices.kind = "";
    $("kind").replaceChildren(new Option("all", ""), ...kinds.map(kind => new Option(kind)));
    $("kind").parentNode.hidden = kinds.length < 2;
}

function chooseMemory(profile, memory, finding = null) {
    Object.assign(choices, {profile, memory, finding});
    showHeader(profile);
    showMemoryMenu(choices);
    offerKinds(memory);
    $("chart").hidden = !memory;
    if (memory) {
        showPeak(memory);
        drawTimeline(memory);
    }
    if (profiles.length > 1)
        drawProcesses(choices);
    offerViews(finding ? "finding" : choices.view?.key);
}

function chooseProcess(profile) {
    chooseMemory(profile, counterpart(choices.memory, profile) ?? mainMemory(profile));
}

// A drag reports every pixel, and only a change of moments is worth drawing.
function chooseRange(range) {
    const {memory, view} = choices;
    const keyOf = times => JSON.stringify(momentsIn(memory, times));
    const isSame = view.ofRange && keyOf(range) === keyOf(choices.range);
    choices.range = range;
    if (!isSame)
        offerViews(view.ofRange && view.key, "moment");
}

function clearChoice() {
    choices.range = choices.finding = null;
    offerViews(choices.view.key);
}

function chooseDisplay(display) {
    choices.display = display;
    showSamples();
}

function openDisplay(display) {
    chooseDisplay(display);
    $("displays").querySelector(":checked").focus({preventScroll: true});
    $(choices.memory ? "chart" : "stacks").scrollIntoView();
}

function openFinding(finding, display) {
    $("search").value = "";
    choices.range = null;
    chooseMemory(finding.profile, finding.memory, finding);
    openDisplay(display);
}

function findInFlame(query) {
    $("search").value = query;
    openDisplay("flame");
}

function onEscape() {
    if (choices.display !== "table" && !$("reset").disabled)
        zoom(flame.root);
    else if (choices.view.instants)
        clearChoice();
}

function listenToControls() {
    const onChange = (id, read) => $(id).onchange = () => {
        Object.assign(choices, read($(id)));
        showSamples();
    };
    onChange("kind", ({value}) => ({kind: value}));
    onChange("fold", ({checked}) => ({isFolded: checked}));
    onChange("totals", ({checked}) => ({comparesTotals: checked}));
    $("memory").onchange = () =>
        chooseMemory(choices.profile, choices.profile.memories[$("memory").selectedIndex]);
    $("search").oninput = () => {
        search();
        (choices.display === "table" ? drawTable : highlightFlame)();
    };
    $("clear").onclick = clearChoice;
    $("more").onclick = showMoreRows;
    document.onkeydown = ({key, target}) => {
        const clearsSearch = target === $("search") && target.value;
        if (key === "Escape" && !clearsSearch)
            onEscape();
    };
}

$("displays").append(...Object.entries(DISPLAYS).map(([display, name]) =>
    radioLabel("display", display, () => chooseDisplay(display), name)));
showFindings();
if (profiles.length > 1)
    addProcessCards();
listenToControls();
listenToFlame();
listenToTimeline();
chooseMemory(profiles[0], mainMemory(profiles[0]));
