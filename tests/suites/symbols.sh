# Builds without a static libbacktrace, which have addr2line in its place.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/faults/checks.sh
. tests/faults/checks.sh
# shellcheck source=tests/stacks/checks.sh
. tests/stacks/checks.sh

build_for_sim "$root" symbols-programs
parent=$programs/symbols/parent
real_tool=$(command -v addr2line)
compiler=$(command -v clang || echo "${CC:-cc}")

# hide_archives FOLDER NAME...: a linker that looks in the folder first finds them empty.
hide_archives() {
    hiding=$1
    shift
    mkdir -p "$hiding" && for archive; do echo '!<arch>' >"$hiding/lib$archive.a"; done
}

# build_library FOLDER: with the libraries that are in the folder, and an apt-get that fails.
build_library() {
    ln -sf /bin/false "$1/apt-get" &&
        PATH=$1:$PATH run_make BUILD="$1" DEPS="$root/deps" CC="$compiler" CFLAGS=-O0 LTO= \
            WARNINGS=-w LDFLAGS="-L$1 -Wl,-rpath,$1" "$1/libgpupool.so" 2>"$1/said"
}

# The objects do not depend on the reader, so later builds only link.
build_again() {
    cp -a "$folder/bare/obj" "$1" && build_library "$1" && library=$1/libgpupool.so
}

hide_archives "$folder/bare" backtrace stdc++exp
build_library "$folder/bare" || { cat "$folder/bare/said" && exit 1; }
library=$folder/bare/libgpupool.so

set_up() {
    source=tests/symbols/parent.c tools=$scratch/tools
    mkdir "$tools"
}

traced() {
    pooled GPUPOOL_STACKS=4 "$@"
}

# fake_tool SCRIPT: is the addr2line that later commands find.
fake_tool() {
    printf '#!/bin/sh\n%s\n' "$1" >"$tools/addr2line" && chmod +x "$tools/addr2line" &&
        PATH=$tools:$PATH
}

the_build_says_what_it_lacks_in_one_line() {
    cp "$folder/bare/said" "$err" && lines 1 . && says 'without libbacktrace: .* addr2line' &&
        ! readelf -d "$library" | grep NEEDED | grep -vE '\[(libc|libdl|libpthread|ld-linux.*)\.so'
}

# shellcheck disable=SC2086 # the compiler may be several words
static_libbacktrace() {
    archive=$($compiler -print-file-name=libbacktrace.a) && [ -f "$archive" ]
}

the_demangler_may_be_missing_alone() {
    static_libbacktrace || skip_because "the compiler has no static libbacktrace"
    hide_archives "$tools" supc++ && build_again "$tools" && names_are_demangled &&
        grep -q 'without the demangler' "$tools/said"
}

# Only a static one can be made to read a single file.
a_shared_libbacktrace_is_left_alone() {
    static_libbacktrace || skip_because "the compiler has no static libbacktrace"
    $compiler -shared -o "$tools/libbacktrace.so" -Wl,--whole-archive "$archive" \
        -Wl,--no-whole-archive && hide_archives "$tools" backtrace stdc++exp &&
        build_again "$tools" && ! readelf -d "$library" | grep -q libbacktrace && names_are_demangled
}

# names_lines_if HABIT [COMMAND...]
names_lines_if() {
    habit=$1
    shift
    traced "$@" "$parent" "$habit" && [ ! -s "$out" ] && names 'allocated at' ALLOCATED free_twice &&
        names 'freed again at' AGAIN free_twice
}

a_deleted_program_has_its_lines() {
    cp "$parent" "$scratch" && parent=$scratch/parent && names_lines_if is-deleted
}

llvms_tool_serves_too() {
    ln -s "$(command -v llvm-addr2line || echo none)" "$tools/llvm-addr2line" 2>/dev/null
    [ -x "$tools/llvm-addr2line" ] || skip_because "llvm-addr2line is not in PATH"
    names_lines_if waits PATH="$tools"
}

# ThreadSanitizer's runtime has a clone() that ends the process if the child shares its memory.
the_hosts_own_clone_is_not_called() {
    echo 'void clone(void) { __builtin_trap(); }' | build_c "$scratch/made.so" -shared -fPIC &&
        names_lines_if waits LD_PRELOAD="$scratch/made.so:$library"
}

the_tool_inherits_nothing() {
    fake_tool "cat /proc/\$\$/environ >'$scratch/environment'
        [ ! -e /proc/\$\$/fd/7 ] && [ /dev/stdin -ef /dev/null ] && echo noise >&2 &&
        exec '$real_tool' \"\$@\"" && names_lines_if waits 7</dev/zero && lines 0 noise &&
        [ "$(tr '\0' '\n' <"$scratch/environment" | cut -d= -f1 | xargs)" = 'PATH LD_LIBRARY_PATH' ]
}

shows_function_module_and_offset() {
    says "#0 free_twice \\($parent\\+0x[0-9a-f]+\\)\$"
}

a_missing_tool_is_named_once() {
    traced PATH="$tools" "$parent" waits && shows_function_module_and_offset &&
        lines 1 'no files and lines: addr2line, from binutils, is not in PATH' &&
        pooled PATH="$tools" "$faults/late" device free && says 'everything was freed'
}

a_hung_tool_is_killed_and_not_started_again() {
    time_limit=120
    fake_tool "echo \$\$ >>'$scratch/runs'; exec sleep 600" && traced "$parent" waits &&
        shows_function_module_and_offset && lines 1 'addr2line took more than 20 s' &&
        [ "$(wc -l <"$scratch/runs")" -eq 1 ] && [ ! -e "/proc/$(cat "$scratch/runs")" ]
}

the_tool_ends_with_a_host_that_is_killed() {
    fake_tool "echo \$\$ >'$scratch/run'; kill -KILL \$(cut -d' ' -f4 /proc/\$PPID/stat); exec sleep 600" &&
        has_status 137 traced "$parent" waits &&
        timeout 15 tail -s 0.1 --pid="$(cat "$scratch/run")" -f /dev/null
}

a_tool_that_fails_or_babbles_costs_only_the_lines() {
    # shellcheck disable=SC2016 # for the tool's shell
    for script in 'exit 1' 'kill -KILL $$' 'printf "0x1\nf\nf.c:1\n%.0s" $*' 'echo "$4"' 'printf "$4\nf"'; do
        fake_tool "$script" && traced "$parent" waits && shows_function_module_and_offset &&
            lines 0 'f\.c' || return
    done
}

a_modules_path_may_have_spaces_and_a_dash() {
    # shellcheck disable=SC2016 # for the inner shell
    mkdir "$scratch/-a b" && cp "$faults/plugin.so" "$scratch/-a b" &&
        traced sh -c 'cd "$0" && exec "$@"' "$scratch" "$faults/host" "$grow" stay '-a b/plugin.so' &&
        source=tests/faults/plugin.c && names leak: LEAKED 'image::Buffer::grow\(unsigned long\)'
}

# build_c OUTPUT [FLAGS...]: the functions on stdin, for the simulated runtime.
build_c() {
    output=$1
    shift
    { echo 'int cudaMalloc(void **, unsigned long); static void *p;' && cat; } >"$scratch/made.c" &&
        ${CC:-cc} "$@" -o "$output" "$scratch/made.c" "$build/sim/libcudart.so"
}

a_stripped_function_does_not_take_its_neighbours_name() {
    build_c "$scratch/made.so" -shared -fPIC -s <<END || return
static void hidden(void);
void exported(void) { hidden(); }
static void hidden(void) { cudaMalloc(&p, 1); }
END
    traced "$faults/host" exported stay "$scratch/made.so" && says '#0 \(.*made.so\+' '#1 exported \('
}

thousands_of_frames_take_a_few_runs() {
    { echo 'int main(void) {' && yes 'cudaMalloc(&p, 1);' | head -n 5000 && echo '}'; } |
        build_c "$scratch/made" -g && fake_tool "echo >>'$scratch/runs'; exec '$real_tool' \"\$@\"" &&
        pooled GPUPOOL_PROFILE="$scratch/p" "$scratch/made" &&
        [ "$(wc -l <"$scratch/runs")" -le 6 ]
}

check a_hung_tool_is_killed_and_not_started_again
check_faults "$programs/faults"
check_pytest tests/symbols/test_many_frames.py
check_plugins
check_reporting_cases
for habit in waits ignores-children closes-stdin closes-stdout; do
    check "a host that $habit" names_lines_if $habit
done
check the_build_says_what_it_lacks_in_one_line
check the_demangler_may_be_missing_alone
check a_shared_libbacktrace_is_left_alone
check a_deleted_program_has_its_lines
check llvms_tool_serves_too
check the_hosts_own_clone_is_not_called
check the_tool_inherits_nothing
check a_missing_tool_is_named_once
check the_tool_ends_with_a_host_that_is_killed
check a_tool_that_fails_or_babbles_costs_only_the_lines
check a_modules_path_may_have_spaces_and_a_dash
check a_stripped_function_does_not_take_its_neighbours_name
check thousands_of_frames_take_a_few_runs
