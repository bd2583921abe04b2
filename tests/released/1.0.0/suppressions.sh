# Stored suppression files, on a program that leaks five blocks, three of them in make_table().
# The files of the folder have the same three patterns, of which only the last matches.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# has_three_patterns PATH WARNINGS
has_three_patterns() {
    reported GPUPOOL_SUPPRESSIONS="$1" "$faults/leak" && lines "$2" GPUPOOL_SUPPRESSIONS &&
        shows 'leaked["blocks"] == 2' \
            '[(s["pattern"], s["blocks"], s["bytes"]) for s in suppressions] ==
                [("libvendor*.so", 0, 0), ("gr\xf6\xdfe", 0, 0), ("^make_table$", 3, 6 * M)]'
}

a_file_is_read_whole() {
    has_three_patterns "$release/suppressions/$1" 0
}

a_file_may_have_1_mib() {
    yes '#' | head -c 1048576 | cat - "$release/suppressions/utf-8.supp" | tail -c 1048576 \
        >"$scratch/large" && has_three_patterns "$scratch/large" 0
}

other_lines_get_one_warning() {
    printf 'race:main\nmain\n' | cat - "$release/suppressions/utf-8.supp" >"$scratch/mixed" &&
        has_three_patterns "$scratch/mixed" 1
}

# patterns_hide BLOCKS PATTERN...
patterns_hide() {
    blocks=$1
    shift
    printf 'leak:%s\n' "$@" >"$scratch/patterns" &&
        reported GPUPOOL_SUPPRESSIONS="$scratch/patterns" "$faults/leak" &&
        shows "leaked['blocks'] == 5 - $blocks"
}

a_suppressed_library_passes_check() {
    cp "$faults/plugin.so" "$scratch/libvendor2.so" &&
        set -- "$faults/host" handleCreate stay "$scratch/libvendor2.so" && fails_with 1 check -- "$@" &&
        gpupool check --suppressions="$release/suppressions/utf-8.supp" -- "$@"
}

for stored in $(listed ls "$release/suppressions"); do
    still a_file_is_read_whole "$stored"
done
still a_file_may_have_1_mib
still other_lines_get_one_warning
still patterns_hide 3 ke_tab
still patterns_hide 3 '^m*_*le$'
still patterns_hide 5 '^main$'
still patterns_hide 5 faults/leak.c
still patterns_hide 5 'faults/leak$'
still patterns_hide 0 '^table' 'make$' 'table*make' Make_table make.table
still a_suppressed_library_passes_check
