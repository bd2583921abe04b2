// Marks the frames, lines and stacks that match the search.

function searchTextOf(frame) {
    const {name, file, line, library, source} = frame;
    return frame.searchText ??=
        [name, frame.function, sourceLocation(file, line), library, source, ""]
            .join("\n").toLowerCase();
}

// A line's number is matched whole, so that train.py:13 does not find train.py:130.
function matcherFor(query) {
    const text = query.trim().toLowerCase();
    if (!text)
        return () => false;
    if (/\.\w+:\d+$|^:\d+$/.test(text))
        return frame => searchTextOf(frame).includes(`${text}\n`);
    return frame => searchTextOf(frame).includes(text);
}

// Returns the sum of the samples that match.
function markMatches(query, profile, samples) {
    const matches = matcherFor(query);
    for (const frame of [...profile.frames, ...allLines.values()])
        frame.matched = matches(frame);
    const isAnyMatched = profile.frames.some(frame => frame.matched);
    for (const {stack} of samples)
        stack.matched = isAnyMatched && stack.frames.some(frame => frame.matched);
    return sum(samples.filter(({stack}) => stack.matched), "value");
}

