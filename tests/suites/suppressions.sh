# GPUPOOL_SUPPRESSIONS, on a program that leaks five blocks, three of them in make_table().
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

set_up() {
    file=$scratch/suppressions
}

leak_with() {
    pooled GPUPOOL_SUPPRESSIONS="$1" GPUPOOL_EXITCODE=42 "$programs/faults/leak"
}

# hides BLOCKS PATTERN...
hides() {
    blocks=$1
    shift
    for rule; do
        echo "leak:$rule" >"$file"
        leak_with "$file"
        says "summary: .* in $((5 - blocks)) blocks" || { echo "with $rule" && return 1; }
    done
}

patterns_match_as_in_leak_sanitizer() {
    hides 3 make_table _tab '^make' 'table$' '^make_table$' 'm*e*e$' '^*table' &&
        hides 0 '^table' 'make$' 'table*make' Make_table 'make.table' 'make_table_'
}

files_and_modules_match_too() {
    for pattern in faults/leak.c 'faults/leak$'; do
        echo "leak:$pattern" >"$file"
        leak_with "$file" && never_says 'leak: .' summary && says 'suppressed: 11 MiB in 5 blocks' || return
    done
}

each_pattern_has_its_count() {
    printf 'leak:unused\nleak:make_table\nleak:^main$\n' >"$file"
    leak_with "$file" && lines 2 suppressed &&
        says 'suppressed: 6 MiB in 3 blocks by leak:make_table$' '5 MiB in 2 blocks by leak:\^main\$$'
}

files_read_the_same_however_they_were_saved() {
    for text in 'leak:make_table' '\357\273\277leak:make_table\r\n' '# why\r\rleak:make_table\r' \
        '\n \t\n  # leak:main\n\tleak: make_table \n\n' \
        '\377\376l\0e\0a\0k\0:\0m\0a\0k\0e\0_\0t\0a\0b\0l\0e\0\r\0\n\0' \
        '\376\377\0l\0e\0a\0k\0:\0m\0a\0k\0e\0_\0t\0a\0b\0l\0e'; do
        # shellcheck disable=SC2059 # the escapes are the test
        printf "$text" >"$file"
        leak_with "$file"
        says '3 blocks by leak:make_table$' 'summary: .* 2 blocks' && never_says SUPPRESSIONS || return
    done
}

bad_lines_get_one_warning_and_the_rest_apply() {
    printf '# one\r\nrace:main\r\nleak:\r\nleak:make_table\r\n' >"$file"
    leak_with "$file"
    lines 1 SUPPRESSIONS && says ':2: "race:main" is not leak:PATTERN or misuse:PATTERN; ignoring 2 such' \
        'summary: .* 2 blocks'
}

# is_refused PATH REASON
is_refused() {
    leak_with "$1"
    lines 1 "cannot read GPUPOOL_SUPPRESSIONS=\"$1\": $2; ignoring it" && says 'summary: .* 5 blocks'
}

unreadable_and_absurd_files_are_refused() {
    printf 'leak:main\n\0' >"$file" && is_refused "$file" 'it is not text' &&
        yes leak:main | head -c 1048577 >"$file" && is_refused "$file" 'it is larger than 1 MiB' &&
        is_refused /dev/zero 'it is larger than 1 MiB' && is_refused "$scratch" 'Is a directory' &&
        is_refused "$scratch/missing" 'No such file or directory'
}

# checked_with RULE STATUS COMMAND...
checked_with() {
    echo "$1" >"$file"
    expected=$2
    shift 2
    has_status "$expected" stock "$build/gpupool" check --suppressions="$file" "$@"
}

a_misuse_pattern_covers_repeats_and_writes_but_no_leak() {
    checked_with misuse:main 0 "$programs/faults/double_free" && says 'suppressed: 1000 misuses' &&
        checked_with misuse:write_after_free.c 0 "$programs/faults/write_after_free" &&
        checked_with misuse:main 1 "$programs/faults/leak" &&
        checked_with misuse:cudaFree 1 "$programs/faults/double_free"
}

a_bad_call_is_not_blamed_on_the_blocks_origin() {
    set -- "$programs/faults/host" freeAfterReset stay "$programs/faults/plugin.so"
    checked_with 'misuse:^keep$' 1 "$@" && says '#0 keep ' && checked_with misuse:freeAfterReset 0 "$@"
}

check patterns_match_as_in_leak_sanitizer
check files_and_modules_match_too
check each_pattern_has_its_count
check files_read_the_same_however_they_were_saved
check bad_lines_get_one_warning_and_the_rest_apply
check unreadable_and_absurd_files_are_refused
check a_misuse_pattern_covers_repeats_and_writes_but_no_leak
check a_bad_call_is_not_blamed_on_the_blocks_origin
