# The reports on the programs of this folder, which the faults and gpu-faults suites both check.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# fault PROGRAM [VARIABLE=value...]: with stacks on, and status 42 for a leak or misuse.
fault() {
    program=$1 source=tests/faults/${1%-shared}.c
    shift
    ends_with 42 GPUPOOL_STACKS=16 GPUPOOL_EXITCODE=42 "$@" "$faults/$program"
}

# line_of MARK: a pattern for the line of $source that has the comment.
line_of() {
    echo "$source:$(grep -n "\* $1 \*" "$source" | cut -d: -f1)\$"
}

# names HEADING MARK [FUNCTION]: the first frame under a line is the marked one.
names() {
    grep -A1 -E -- "$1" "$err" | grep -qE "^gpupool:     #0 ${3:-main} (.*/)?$(line_of "$2")" ||
        { echo "the line of $2 is not under: $1" && return 1; }
}

# in_order PATTERN...: the first matches come in this order.
in_order() {
    says "$@" && for pattern; do grep -nE -m1 -- "$pattern" "$err" | cut -d: -f1; done | sort -cnu
}

is_quiet() {
    pooled GPUPOOL_VERBOSITY=warnings GPUPOOL_EXITCODE=42 "$@" && lines 0 .
}

a_clean_program_is_quiet() {
    is_quiet "$faults/$1" && pooled "$faults/$1" && lines 2 'everything was freed' &&
        lines 2 '1 free came after CUDA had shut down' &&
        checked is_quiet "$faults/$1"
}

leaks_are_summarised_by_default() {
    pooled "$faults/leak" && never_says '#' && in_order 'leak: pinned: 5 MiB in 1 block$' \
        'leak: device 0: 3 MiB' 'leak: device 0: 100 B' \
        'summary: 11 MiB in 5 blocks leaked, 0 misuses; set GPUPOOL_STACKS=16 to see where$'
}

leaks_name_their_lines() {
    fault "$1" && grep -qx 'done' "$out" && lines 3 leak: &&
        in_order 'leak: device 0: 6 MiB in 3 blocks$' 'leak: pinned: 5 MiB' 'leak: device 0: 100 B' &&
        names 'leak: .* 6 MiB' TABLE make_table && says "#1 main .*$(line_of LOOP)" &&
        names 'leak: pinned' STAGING && names 'leak: .* 100 B' SCRAP
}

swept_memory_is_listed_apart() {
    source=tests/faults/reset.c
    is_quiet "$faults/reset" && pooled GPUPOOL_STACKS=4 "$faults/reset" && never_says '#' &&
        lines 1 'swept by a reset: 3 MiB in 1 block, never freed; GPUPOOL_SWEPT=fail' &&
        fault reset GPUPOOL_SWEPT=fail && says 'summary: 3 MiB in 1 block leaked' &&
        pooled GPUPOOL_STACKS=4 GPUPOOL_SWEPT=fail "$faults/reset" more &&
        names 'swept by a reset: device 0: 3 MiB in 1 block$' SWEPT && lines 1 leak: &&
        names 'leak: pinned: 512 B' LEAKED && names 'freed at' STALE &&
        says 'stale free: cudaFree\(.*\): block #1 \(3 MiB, device 0\) went when its context was reset'
}

names_all_three_places() {
    lines 1 'double free: cudaFree\(0x[0-9a-f]+\): block #1 \(.*, device 0\) was already freed$' &&
        names 'allocated at' ALLOCATED && names 'first freed at' FIRST &&
        names 'freed again at' AGAIN && never_says leak:
}

a_double_free_is_shown_once() {
    fault "$@" && names_all_three_places &&
        says 'repeated: the double free at 0x[0-9a-f]+, 1000 times in all$' ', 1000 misuses$'
}

the_quarantine_catches_a_free_after_reuse() {
    fault free_after_reuse GPUPOOL_QUARANTINE=16M && names_all_three_places &&
        ! pooled "$faults/free_after_reuse"
}

an_interior_free_names_block_and_offset() {
    fault interior_free && names 'allocated at' ALLOCATED && names 'freed at' FREED &&
        says 'interior free: cudaFree\(.*\): 256 bytes into block #1 \(4 KiB, device 0\) at 0x'
}

a_wrong_kind_of_free_names_the_right_call() {
    fault wrong_kind && names 'allocated at' ALLOCATED && names 'freed at' FREED &&
        says 'wrong kind of free: cudaFree\(.*\): block #1 \(4 KiB, pinned\) needs cudaFreeHost$'
}

a_stream_ordered_block_at_a_reused_address_is_not_taken_for_the_last() {
    fault wrong_kind_ordered && names 'allocated at' ALLOCATED && names 'freed at' FREED &&
        says 'wrong kind of free: cudaFreeHost\(.*\): block #2 \(4 KiB, stream-ordered 0\)'
}

# gpupool itself registers the larger block, which the driver would then unregister.
unregistering_pinned_memory_is_a_wrong_kind_of_free() {
    source=tests/faults/unregister.c
    for size in 1 16; do
        ends_with 42 GPUPOOL_STACKS=16 GPUPOOL_EXITCODE=42 "$faults/unregister" $size &&
            names 'allocated at' ALLOCATED && names 'freed at' FREED && says \
            "wrong kind of free: cudaHostUnregister\(.*\($size MiB, pinned\) needs cudaFreeHost$" || return
    done
}

checking() {
    stock "$build/gpupool" check "$@"
}

check_runs_its_checks_at_a_sudden_exit() {
    source=tests/faults/ending.c
    checking "$faults/ending" _exit free && never_says 'not checked' &&
        has_status 1 checking "$faults/ending" _exit leave && names 'leak: pinned' ALLOCATED &&
        has_status 1 checking "$faults/ending" _exit write && says 'write after free: byte 0 ' &&
        pooled "$faults/ending" _exit leave && lines 0 .
}

check_fails_a_process_that_skips_its_exit_handlers() {
    checking "$faults/ending" return free || return
    for how in exit_group quick_exit exec signal; do
        # shellcheck disable=SC2016 # for the inner shell
        has_status 1 checking sh -c '"$0" "$1" free; true' "$faults/ending" $how &&
            lines 1 '^gpupool: not checked: ending \(process [0-9]+\): it ended without its exit' &&
            says 'and had no leaks$' 'sh ended with status 0, but was not fully checked$' || return
    done
}

check_finds_the_leaks_of_a_process_that_skips_its_exit_handlers() {
    source=tests/faults/ending.c
    for how in exit_group quick_exit exec signal; do
        # shellcheck disable=SC2016 # for the inner shell
        has_status 1 checking sh -c '"$0" "$1" leave; true' "$faults/ending" $how &&
            names 'leak: pinned: 4 KiB in 1 block' ALLOCATED && says 'but CUDA memory was leaked' ||
            return
    done
    has_status 137 checking "$faults/ending" signal leave && names 'leak: pinned' ALLOCATED &&
        echo 'leak:ending.c' >"$scratch/suppressions" &&
        has_status 1 checking --suppressions="$scratch/suppressions" "$faults/ending" exit_group leave &&
        says 'exit handlers, and had no leaks$' 'suppressed: 4 KiB'
}

out_of_memory_names_the_holders() {
    source=tests/faults/out_of_memory.c
    pooled GPUPOOL_STACKS=4 GPUPOOL_EXITCODE=42 "$faults/out_of_memory" &&
        in_order 'out of memory: device 0: cudaMalloc of 1 TiB, with 64 MiB in 2 blocks live$' \
            'live: device 0: 63 MiB' 'live: device 0: 1 MiB' &&
        names 'asked for at' HUGE && names 'live: .* 63 MiB' LARGE && names 'live: .* 1 MiB' SMALL
}

guards_are_checked_on_free_and_at_exit() {
    fault overflow GPUPOOL_GUARD=64 "$@" && lines 2 overflow: &&
        in_order 'overflow: byte 1024 of block #1 \(1 KiB, device 0\) at 0x[0-9a-f]+ was written$' \
            'overflow: byte 1010 of block #[0-9] \(1000 B, pinned\)' &&
        names 'allocated at' DEVICE && names 'freed at' FREED && names 'allocated at' PINNED
}

poison_shows_in_uninitialised_memory() {
    is_quiet GPUPOOL_FILL=poison "$faults/uninitialised" && grep -qxE -- '-?nan -1' "$out"
}

writes_after_free_are_found() {
    fault write_after_free GPUPOOL_FILL=poison GPUPOOL_QUARANTINE=8M && lines 2 'after free:' &&
        in_order 'write after free: byte 5000000 of block #1 \(6 MiB, device 0\)' 'has left' \
            'write after free: byte 999 of block #[0-9] \(1000 B, pinned\)' &&
        names 'allocated at' DEVICE && names 'freed at' FREED && names 'allocated at' PINNED
}

grow=_ZN5image6Buffer4growEm

a_library_may_free_in_its_destructor() {
    is_quiet "$faults/host" keep stay "$faults/$1.so" &&
        is_quiet "$faults/host" keep unload "$faults/$1.so"
}

names_are_demangled() {
    source=tests/faults/plugin.c
    pooled GPUPOOL_STACKS=2 "$faults/host" "$grow" stay "$faults/plugin.so" && lines 2 '#' &&
        names leak: LEAKED 'image::Buffer::grow\(unsigned long\)' &&
        source=tests/faults/host.c && says "#1 main .*$(line_of CALLED)"
}

# shows_an_offset_in LIBRARY: one that addr2line takes to the right line of the unstripped plugin.
shows_an_offset_in() {
    source=tests/faults/plugin.c
    offset=$(sed -n "s|.*#0 .*($1+\\(0x[0-9a-f]*\\))\$|\\1|p" "$err")
    addr2line -e "$faults/plugin-shared.so" "${offset:-0}" | cut -d' ' -f1 | grep -q "$(line_of LEAKED)"
}

stripped_code_shows_module_and_offset() {
    set -- "$faults/plugin-shared.so" "$scratch/stripped.so"
    strip -o "$2" "$1" && pooled GPUPOOL_STACKS=2 "$faults/host" "$grow" stay "$2" &&
        shows_an_offset_in "$2"
}

a_library_in_the_place_of_another_has_its_own_name() {
    set -- "$scratch/a.so" "$scratch/b.so"
    strip -o "$1" "$faults/plugin.so" && cp "$1" "$2" &&
        pooled GPUPOOL_STACKS=1 "$faults/host" "$grow" unload "$@" && lines 2 leak: &&
        says "#0 .*\($1\+" "#0 .*\($2\+"
}

# only_a_late_free_frees PROGRAM KIND
only_a_late_free_frees() {
    export GPUPOOL_EXITCODE=42
    pooled "$faults/$1" "$2" free && never_says leak possibly || return
    for call in copy other; do
        ends_with 42 "$faults/$1" "$2" $call && never_says possibly &&
            lines 1 leak: && says "leak: $2( 0)?: 4 MiB in 1 block" || return
    done
}

a_late_call_is_no_cancellation_point_and_keeps_errno() {
    pooled "$faults/late" device cancelled && says 'everything was freed'
}

the_runtimes_own_frames_match_no_suppression() {
    printf 'leak:%s\n' libcuda libcudart cudaMalloc cuda_runtime.h >"$scratch/patterns"
    for program in leak leak-shared; do
        fault $program GPUPOOL_SUPPRESSIONS="$scratch/patterns" && never_says suppressed &&
            says 'summary: 11 MiB in 5 blocks' || return
    done
}

what_nvidias_libraries_allocate_is_not_suppressed() {
    set -- stay "$scratch/libcublas.so.13"
    cp "$faults/plugin.so" "$2" && pooled "$faults/host" "$grow" "$@" && never_says suppressed &&
        says 'leak: device 0: 2 KiB' &&
        pooled "$faults/host" handleCreate "$@" && says 'leak: device 0: 4 KiB'
}

a_frameworks_cache_is_no_leak() {
    mkdir -p "$scratch/cupy/cuda"
    for module in PyTorch:libc10_cuda.so CuPy:cupy/cuda/memory.so JAX:xla_cuda_plugin.so; do
        set -- "$faults/host" "$grow" stay "$scratch/${module#*:}"
        cp "$faults/plugin-shared.so" "$4" && is_quiet "$@" && checked is_quiet "$@" &&
            pooled "$@" && says "^gpupool: ${module%:*}'s cache: device 0: 2 KiB in 1 block$" || return
    done
}

# check_faults FOLDER
check_faults() {
    faults=$1
    check_pytest tests/faults/test_json.py
    for runtime in "" -shared; do
        check "clean$runtime" a_clean_program_is_quiet "clean$runtime"
        check "leak$runtime" leaks_name_their_lines "leak$runtime"
        check "double_free$runtime" a_double_free_is_shown_once "double_free$runtime"
        for kind in device managed stream-ordered registered; do
            check "late$runtime $kind" only_a_late_free_frees "late$runtime" $kind
        done
        check "plugin$runtime" a_library_may_free_in_its_destructor "plugin$runtime"
    done
    check "double_free, pooling off" a_double_free_is_shown_once double_free GPUPOOL_POOLING=off
    check "overflow, pooling off" guards_are_checked_on_free_and_at_exit GPUPOOL_POOLING=off
    check leaks_are_summarised_by_default
    check swept_memory_is_listed_apart
    check the_quarantine_catches_a_free_after_reuse
    check an_interior_free_names_block_and_offset
    check a_wrong_kind_of_free_names_the_right_call
    check a_stream_ordered_block_at_a_reused_address_is_not_taken_for_the_last
    check unregistering_pinned_memory_is_a_wrong_kind_of_free
    check check_runs_its_checks_at_a_sudden_exit
    check check_fails_a_process_that_skips_its_exit_handlers
    check check_finds_the_leaks_of_a_process_that_skips_its_exit_handlers
    check out_of_memory_names_the_holders
    check guards_are_checked_on_free_and_at_exit
    check poison_shows_in_uninitialised_memory
    check writes_after_free_are_found
    check names_are_demangled
    check stripped_code_shows_module_and_offset
    check a_library_in_the_place_of_another_has_its_own_name
    check a_late_call_is_no_cancellation_point_and_keeps_errno
    check the_runtimes_own_frames_match_no_suppression
    check what_nvidias_libraries_allocate_is_not_suppressed
    check a_frameworks_cache_is_no_leak
}
