# What the checks of every release use. Those state what their release's manual promised, and pass
# on that release's own build. They leave out wording, and figures that depend on the pool's policy.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# still FUNCTION [ARGUMENTS...]: a check that is named after its release too.
still() {
    check "${release##*/}: $*" "$@"
}

# python3 may be a wrapper that takes longer to start than the interpreter.
python=$(python3 -c 'import sys; print(sys.executable)' 2>/dev/null)

judge_report() {
    [ -n "$python" ] || exit 77
    "$python" -S tests/released/report.py "$@"
}

# reported [VARIABLE=value...] COMMAND...: succeeds with the pool, and writes $json.
reported() {
    rm -f "$json" && pooled GPUPOOL_JSON="$json" "$@"
}

# shows EXPRESSION...: each is true in Python of $json. Its keys are the variables, M is a MiB, and
# first is the first of the statistics.
shows() {
    judge_report shows "$json" "$@"
}

# follows_the_schema [--fills] REPORT...
follows_the_schema() {
    judge_report follows "$release/report.schema" "$@"
}

flag_for() {
    echo "--$1" | tr 'A-Z_' 'a-z-'
}

# accepts 'NAME...' VALUE...: the library takes each value without a warning. So does the command,
# which hands it on.
accepts() {
    names=$1 flags=$(for variable in $1; do flag_for "$variable"; done)
    shift
    for value; do
        set --
        for variable in $names; do set -- "$@" "GPUPOOL_$variable=$value"; done
        { pooled "$@" "$steps" && lines 0 . && hands_on "$@"; } ||
            { echo "with \"$value\"" && return 1; }
    done
}

# hands_on VARIABLE=value...: $flags with $value give the program these variables.
hands_on() {
    printf '%s\n' "$@" >"$scratch/expected"
    set --
    for flag in $flags; do set -- "$@" "$flag=$value"; done
    gpupool run "$@" -- env && ! grep -vxFf "$out" "$scratch/expected"
}

# refuses 'NAME...' VALUE: the library warns once and goes on, and the command runs nothing.
refuses() {
    for variable in $1; do
        pooled "GPUPOOL_$variable=$2" "$steps" && lines 1 . && says "GPUPOOL_$variable" &&
            is_a_mistake run "$(flag_for "$variable")=$2" -- echo ran || return
    done
}

is_a_mistake() {
    fails_with 2 "$@" && [ ! -s "$out" ]
}

# replays TRACE 'MEMORY CALLS STOCK-PEAK'...
replays() {
    gpupool replay "$1" && shift && printf '%s\n' "$@" >"$scratch/expected" &&
        awk 'NR > 1 { n = $1 == "pinned" ? 1 : 2; print $1 (n > 1 ? " " $2 : ""), $(n + 1), $(n + 4) }' \
            "$out" | diff "$scratch/expected" -
}

# needs_about FLAG MIB TRACE: tune finds settings for that budget, and none for a MiB less.
needs_about() {
    gpupool tune "$1" "$2M" "$3" && fails_with 1 tune "$1" "$(($2 - 1))M" "$3"
}

# plots TRACE ALLOCATIONS...: in each memory. Drawing is slow, so python3 only keeps its input.
plots() {
    mkdir -p "$scratch/bin" && printf '#!/bin/sh\ncat\n' >"$scratch/bin/python3" &&
        chmod +x "$scratch/bin/python3" &&
        stock PATH="$scratch/bin:$PATH" "$build/gpupool" plot "$1" -o "$scratch/plot.png" &&
        shift && cp "$out" "$json" &&
        shows "[sum(m['hits'] + m['misses']) for m in memories] == [$(echo "$@" | tr ' ' ,)]"
}
