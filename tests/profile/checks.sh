# The profile of planted.c, which the profile and gpu-profile suites both check.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

set_up() {
    planted=$programs/profile/planted prefix=$scratch/p
}

profile() {
    gpupool profile -o "$prefix" "$@"
}

# page_has [SOURCE MARK] EXPRESSION...: see expect.py.
page_has() {
    command -v python3 >/dev/null || exit 77
    python3 tests/profile/expect.py "$prefix.html" "$@"
}

every_kind_is_at_its_line() {
    profile "$@" "$planted" && page_has tests/profile/planted.c holds \
        '[(m["name"], m["peak_bytes"] / MIB) for m in p["memories"]] == [("GPU 0", 70), ("Host", 5)]' \
        'len({s["kind"] for s in p["stacks"]}) == 7 and p["at_exit"] and not p["notes"]' \
        'total("allocations") == 120 and total("allocations", library="Thrust") == 110' \
        'total("short_lived", name="hold_every_kind") == 0 < total("short_lived") <= 111' \
        'all(s["nanoseconds"] > 0 for s in p["stacks"])' \
        '(total("left_bytes"), total("left_blocks")) == (72 * MIB, 3)' \
        'max(map(sum, zip(*(c["bytes"] for c in p["memories"][0]["timeline"])))) == 70 * MIB' \
        'all(p["frames"][s["frames"][-1]]["name"] == "main" for s in p["stacks"])'
}

every_process_has_its_files() {
    profile "$planted" family && set -- "$prefix".*.html && [ $# -eq 2 ] &&
        page_has 'total("peak_bytes") == 3 * MIB' &&
        [ "$(grep -ho '"left_bytes": [0-9]*' "$@" | sort | tr -dc '0-9 ')" = ' 1048576 2097152' ]
}

running_out_of_memory_writes_the_profile() {
    ! profile "$planted" abort && says 'out of memory' Wrote &&
        page_has 'total("left_bytes") == 3 * MIB and not p["at_exit"]'
}

check_profiles() {
    check every_kind_is_at_its_line
    check "every kind, pooling off" every_kind_is_at_its_line --pooling=off
    check every_process_has_its_files
    check running_out_of_memory_writes_the_profile
}
