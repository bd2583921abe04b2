// Says which run and which memory the page shows.

const ENDING_WORDS = {exit: "ran for", running: "snapshot after", abrupt: "ended abruptly after"};

function dateOf(seconds) {
    const date = new Date(seconds * 1000);
    const text = date.toLocaleString("en-GB", {year: "numeric", month: "short", day: "numeric",
        hour: "2-digit", minute: "2-digit", timeZoneName: "short"});
    return element("time", {dateTime: date.toISOString()}, text);
}

function showHeader({program, command, pid, host, rank, started, ending, nanoseconds, notes}) {
    const words = formatCommand(command) || program;
    const process = [rank !== null && `rank ${rank}`, `process ${pid}`,
        `${ENDING_WORDS[ending]} ${formatTime(nanoseconds)}`].filter(Boolean).join(" · ");
    document.title = `${words} · gpupool memory profile`;
    $("command").textContent = $("command").title = words;
    $("process").replaceChildren(`${host} · `, dateOf(started), ` · ${process}`);
    $("notes").replaceChildren(...notes.map(note => element("li", {}, note)));
}

function showMemoryMenu({profile, memory}) {
    $("memory").replaceChildren(...profile.memories.map(other =>
        new Option(other.name, other.name, false, other === memory)));
    $("memory").parentNode.hidden = profile.memories.length < 2;
}

function showPeak({name, profile, peak_bytes, peak_nanoseconds, besides}) {
    const owner = profiles.length > 1 ? ` of ${profile.name}` : "";
    $("peak").textContent = `${name}${owner} peaked at ${formatBytes(peak_bytes)} ` +
        `after ${formatTime(peak_nanoseconds)}.`;
    $("besides").textContent = besides;
}

