"use strict";
// Figures and names as text.

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]
    .map((name, power) => ({name, size: 1024 ** power}));
const TIME_UNITS = [
    {name: "ns", size: 1}, {name: "µs", size: 1e3}, {name: "ms", size: 1e6}, {name: "s", size: 1e9},
    {name: "min", size: 60e9, least: 600e9}, {name: "h", size: 3600e9, least: 36000e9},
];

const unitOf = (n, units) => units.findLast(({size, least = size}) => n >= least) ?? units[0];

function formatIn(n, {name, size}) {
    return `${Number((n / size).toFixed(n / size < 10 ? 2 : 1))} ${name}`;
}

const formatBytes = n => formatIn(n, unitOf(n, BYTE_UNITS));
const formatTime = n => formatIn(n, unitOf(n, TIME_UNITS));
const formatCount = new Intl.NumberFormat("en").format;
const counted = noun => n => `${formatCount(n)} ${noun}${n === 1 ? "" : "s"}`;

function formatShare(value, whole) {
    const percent = whole ? 100 * value / whole : 0;
    return `${value && percent < 0.1 ? "<0.1" : percent.toFixed(1)}%`;
}

function sourceLocation(file, line) {
    return file && line ? `${file}:${line}` : file;
}

const shortLocation = ({file, line}) => sourceLocation(file?.split("/").pop(), line);

function frameLabel(frame) {
    const name = frame.library ? `${frame.library}: ${frame.name}` : frame.name;
    return [name, shortLocation(frame)].filter(Boolean).join(" · ");
}

// The quotes let the command be pasted into a shell.
function formatCommand(words) {
    const isPlain = word => /^[\w@%+=:,./-]+$/.test(word);
    return words.map(word => isPlain(word) ? word : `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}

