# The JSON report: the keys in report.schema, and what their values mean.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and quoted for inner shells

# keep_report [VARIABLE=value...] COMMAND...: the program may fail, as some of these are meant to.
keep_report() {
    kept=$((${kept:-0} + 1))
    pooled GPUPOOL_JSON="$scratch/$kept.json" "$@"
}

every_key_has_its_place_type_and_values() {
    unset OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_PROCID
    strip -o "$scratch/stripped" "$faults/leak-shared" || return
    keep_report GPUPOOL_REPORT_SIGNAL=40 PMI_RANK=3 "$steps" device:1 pinned:1 raise:40 \
        await:"$scratch/1.json" _exit
    keep_report "$programs/contract" bad_frees_fail_and_change_nothing
    keep_report "$programs/contract" edge_sizes_and_null_arguments
    keep_report GPUPOOL_STACKS=20 "$programs/pooled" ever_new_stacks_and_misuses_are_not_all_kept
    keep_report GPUPOOL_SUPPRESSIONS="$release/suppressions/utf-8.supp" "$scratch/stripped"
    keep_report "$faults/reset" more
    keep_report GPUPOOL_GUARD=64 "$faults/overflow"
    keep_report GPUPOOL_QUARANTINE=8M GPUPOOL_FILL=poison "$faults/write_after_free"
    follows_the_schema --fills "$scratch"/*.json
}

the_process_is_named() {
    reported PMI_RANK=3 sh -c 'echo $$; exec "$0" device:1' "$steps" &&
        shows "[process[k] for k in ('program', 'host', 'pid', 'rank')] ==
            ['$steps', '$(uname -n)', $(cat "$out"), 3]"
}

the_statistics_count_the_calls() {
    reported "$steps" device:4M free device:3M pinned:1000 gpu:1 device:1 &&
        shows '[(s["memory"], s["device"]) for s in statistics] ==
            [("device", 0), ("device", 1), ("pinned", None)]' \
            '[first[k] for k in ("allocations", "hits", "frees", "late_frees")] == [2, 1, 1, 0]' \
            '(first["driver_allocations"], first["driver_frees"]) == (1, 0)' \
            'first["driver_nanoseconds"] > 0' \
            '(first["in_use_bytes"], first["held_bytes"]) == (3 * M, 4 * M)' \
            'first["peak_in_use_bytes"] == first["peak_held_bytes"] == first["peak_stock_bytes"] == 4 * M'
}

a_late_free_is_a_free() {
    reported "$faults/clean" && shows 'leaked["blocks"] == 0' \
        '[(s["frees"], s["late_frees"], s["in_use_bytes"]) for s in statistics] == [(3, 1, 0), (1, 1, 0)]'
}

# The release also counted it as a free. That was a guess, which any call on the block satisfied.
a_late_free_is_no_leak_in_a_stripped_program() {
    strip -o "$scratch/clean" "$faults/clean" && reported "$scratch/clean" &&
        shows 'leaked["blocks"] == 0'
}

# Version 2 lists other kinds too. The changelog's filter gives the lists of this release.
device_and_pinned_memory_can_be_selected() {
    set -- 'g["bytes"] for g in swept["groups"] + live["groups"] if g["memory"] in ("device", "pinned")'
    reported "$steps" managed:8M device:1 reset && shows "[$1] == [1]" &&
        reported GPUPOOL_REPORT_SIGNAL=40 "$steps" managed:8M device:1 raise:40 await:"$json" _exit &&
        shows "[$1] == [1]"
}

other_kinds_are_counted() {
    reported "$steps" managed:8M async:1M async:1M virtual:2M virtual:2M virtual:2M device:1 &&
        shows '(managed_allocations, stream_ordered_allocations, virtual_allocations) == (1, 2, 3)' \
            '[(s["memory"], s["allocations"], s["in_use_bytes"]) for s in statistics
                if s["memory"] in ("device", "pinned")] == [("device", 1, 1)]'
}

leaks_are_grouped_by_size_or_stack() {
    reported "$steps" device:1M pinned:3M device:1M &&
        shows '(leaked["bytes"], leaked["blocks"], live["blocks"]) == (5 * M, 3, 0)' \
            '[(g["memory"], g["bytes"], g["blocks"], g["block_bytes"], g["allocated_at"])
                for g in leaked["groups"]] == [("pinned", 3 * M, 1, 3 * M, []), ("device", 2 * M, 2, M, [])]' &&
        reported GPUPOOL_STACKS=1 "$faults/leak" &&
        shows '[(g["blocks"], g["block_bytes"]) for g in leaked["groups"]] == [(3, None), (1, None), (1, None)]' \
            '[(f["function"], f["file"][-6:], f["module"][-5:]) for f in leaked["groups"][0]["allocated_at"]] ==
                [("make_table", "leak.c", "/leak"), ("main", "leak.c", "/leak")]'
}

swept_and_live_blocks_are_no_leaks() {
    reported "$faults/reset" &&
        shows 'at_exit and not leaked["groups"]' '[g["bytes"] for g in swept["groups"]] == [3 * M]' &&
        reported GPUPOOL_REPORT_SIGNAL=40 "$steps" device:3M raise:40 await:"$json" _exit &&
        shows 'not at_exit and not leaked["groups"]' '[g["bytes"] for g in live["groups"]] == [3 * M]'
}

misuses_and_failures_have_their_details() {
    reported "$faults/double_free" && shows 'misuse_count == 1000' \
        '[(m["kind"], m["count"], m["block"]["serial"], m["block"]["bytes"]) for m in misuses] ==
            [("double free", 1000, 1, 1000)]' &&
        reported "$faults/interior_free" &&
        shows 'int(misuses[0]["address"], 16) - int(misuses[0]["block"]["address"], 16) == 256' &&
        reported "$faults/out_of_memory" && shows 'misuse_count == 0' \
        '[(o["call"], o["count"], o["bytes"], o["live"]["bytes"]) for o in out_of_memory] ==
            [("cudaMalloc", 1, 2**40, 64 * M)]'
}

a_process_without_allocations_writes_none() {
    reported "$steps" && [ ! -e "$json" ]
}

still every_key_has_its_place_type_and_values
still the_process_is_named
still the_statistics_count_the_calls
still a_late_free_is_a_free
still a_late_free_is_no_leak_in_a_stripped_program
still device_and_pinned_memory_can_be_selected
still other_kinds_are_counted
still leaks_are_grouped_by_size_or_stack
still swept_and_live_blocks_are_no_leaks
still misuses_and_failures_have_their_details
still a_process_without_allocations_writes_none
