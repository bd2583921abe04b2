// Shows the processes side by side, each with a small chart on the same scales.

const MOST_LARGE_CARDS = 8;

function flagsOf({failures, growth, ending}) {
    return element("span", {className: "flags"},
        failures.length > 0 && span("failed", "out of memory"),
        growth.length > 0 && span("rising", "rising"),
        ending === "abrupt" && span("quiet", "ended abruptly"));
}

function fillCard(card, profile, memory, scale) {
    const title = element("span", {className: "title"}, element("strong", {}, profile.name),
        span("peak", memory ? formatBytes(memory.peak_bytes) : "none"));
    const place = span("place quiet clipped",
        [memory?.name, profile.host].filter(Boolean).join(" · "));
    card.replaceChildren(title, place);
    const svg = addShape(card, "svg", {"aria-hidden": true});
    card.append(flagsOf(profile));
    if (memory) {
        drawAreas(svg, memory, scale);
        drawFailures(svg, memory, scale);
    }
}

function describePeaks(memories, {duration}) {
    const byPeak = [...memories].sort((a, b) => a.peak_bytes - b.peak_bytes);
    const describe = memory => `${formatBytes(memory.peak_bytes)} in ${memory.profile.name}`;
    const [least, most] = [byPeak[0], byPeak.at(-1)];
    const peaks = least.peak_bytes === most.peak_bytes ?
        `Every peak is ${formatBytes(most.peak_bytes)}.` :
        `The peaks range from ${describe(least)} to ${describe(most)}.`;
    return `${peaks} Each chart spans ${formatTime(duration)} from its process's start.`;
}

function drawProcesses(choices) {
    const memories = profiles.map(profile => counterpart(choices.memory, profile));
    const present = memories.filter(Boolean);
    const scale = {bytes: greatest(present, "peak_bytes")?.peak_bytes || 1,
        duration: greatest(profiles, "duration").duration};
    $("cards").querySelectorAll(".card").forEach((card, index) =>
        fillCard(card, profiles[index], memories[index], scale));
    $("peaks").textContent = present.length ? describePeaks(present, scale) : "";
    checkRadio($("cards"), String(profiles.indexOf(choices.profile)));
}

function addProcessCards() {
    const areRanks = profiles.every(({rank}) => rank !== null);
    $("processes").hidden = false;
    $("count").textContent = `${profiles.length} ${areRanks ? "ranks" : "processes"}`;
    $("cards").classList.toggle("many", profiles.length > MOST_LARGE_CARDS);
    $("cards").append(...profiles.map((profile, index) =>
        radioLabel("process", index, () => chooseProcess(profile), span("card"))));
    $("compare").onclick = () => openDisplay("table");
}

