# Stacks that are hard to take or to name, which several suites check.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# odd_frames_do_no_harm [VARIABLE=value...]
odd_frames_do_no_harm() {
    pooled "$@" "$programs/stacks/callers" all && says 'out of memory' 'double free' ', 60 misuses'
}

a_stack_ends_with_what_is_known() {
    odd_frames_do_no_harm GPUPOOL_STACKS=16 && ! grep 0xdead "$err" &&
        says '#1 make_every_call ' '#2 run_body ' '#2 \(\?\+0x' '#2 bare_code ' '#2 call_with_expression '
}

a_late_call_may_have_odd_frames() {
    pooled "$programs/stacks/callers" late && says 'device 0: peak'
}

a_sudden_exit_may_have_odd_frames() {
    for frame in 0 3 10 20 30 43 53 58; do
        pooled GPUPOOL_PROFILE="$scratch/$frame" "$programs/stacks/callers" _exit $frame &&
            [ -s "$scratch/$frame.html" ] || return
    done
}

check_odd_frames() {
    check "odd frames" odd_frames_do_no_harm
    check "odd frames, profiled" odd_frames_do_no_harm GPUPOOL_PROFILE="$folder/odd"
    check a_stack_ends_with_what_is_known
    check a_late_call_may_have_odd_frames
    check a_sudden_exit_may_have_odd_frames
}

# make_plugin FILE NAME [FLAGS...]: its function `run` leaks through a static one of that name.
make_plugin() {
    file=$scratch/$1 inner=$2
    shift 2
    mkdir -p "${file%/*}" && printf '%s\n' 'int cudaMalloc(void **, unsigned long);' \
        "static void $inner(void) { void *p; cudaMalloc(&p, 1); }" "void run(void) { $inner(); }" \
        >"$scratch/$inner.c" &&
        ${CC:-cc} -g -shared -fPIC "$@" -o "$file" "$scratch/$inner.c" "$build/sim/libcudart.so" \
            -Wl,-rpath,"$build/sim"
}

# host STEP...: in $scratch. The runtime stays loaded, so that it ends no context.
host() {
    pooled GPUPOOL_STACKS=1 GPUPOOL_SUPPRESSIONS="${patterns:-}" "$programs/stacks/plugin_host" \
        load:libcudart.so cd:"$scratch" "$@"
}

# is_named_after STEP...
is_named_after() {
    make_plugin plug.so first && host "$@" && says '#0 first .*/first.c:2$' &&
        patterns=$scratch/patterns && printf 'leak:^first$\n' >"$patterns" && host "$@" &&
        says 'suppressed: 1 B in 1 block by leak:\^first' && never_says 'leak: .'
}

# one_path_may_name_two_libraries [FLAGS...]
one_path_may_name_two_libraries() {
    make_plugin a/plug.so first "$@" && make_plugin b/plug.so the_one_that_has_a_longer_name "$@" &&
        host cd:a load:./plug.so call:run unload cd:../b load:./plug.so call:run unload &&
        says '#0 first ' '#0 the_one_that'
}

# a_rebuilt_library_lends_no_names COMMAND STEP...: the steps come before the command.
a_rebuilt_library_lends_no_names() {
    command=$1
    shift
    make_plugin plug.so first && make_plugin new.so other &&
        host load:./plug.so call:run "$@" unload "sh:$command new.so plug.so" load:./plug.so call:run &&
        grep -A9 ' leak: ' "$err" >"$out" && [ "$(grep -c '#0 other ' "$out")" -eq 1 ] &&
        grep -qE '#0 (first |\(./plug.so\+0x)' "$out"
}

a_library_may_be_emptied_after_a_report() {
    make_plugin plug.so first && host load:./plug.so call:run report unload 'sh:: >plug.so' &&
        says '#0 first ' 'summary: 1 B'
}

any_number_of_libraries_may_come_and_go() {
    make_plugin plug.so first || return
    for number in $(seq 12); do
        cp "$scratch/plug.so" "$scratch/$number.so"
        set -- "$@" "load:./$number.so" call:run unload report
    done
    host "$@" && lines 90 '#0 first '
}

check_plugins() {
    check "named after a chdir" is_named_after load:./plug.so call:run cd:/
    check "named after an early chdir" is_named_after load:./plug.so cd:/ call:run
    check "named after dlclose" is_named_after load:./plug.so call:run unload
    check "named after both" is_named_after load:./plug.so cd:/ call:run unload
    check "one path, two libraries" one_path_may_name_two_libraries -Wl,--build-id
    check "one path, two libraries, no IDs" one_path_may_name_two_libraries -Wl,--build-id=none
    for command in cp mv; do
        check "rebuilt by $command" a_rebuilt_library_lends_no_names $command
        check "rebuilt by $command after a report" a_rebuilt_library_lends_no_names $command report
    done
    check a_library_may_be_emptied_after_a_report
    check any_number_of_libraries_may_come_and_go
}
