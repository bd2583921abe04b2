# Builds with a compiler that has no static libbacktrace or demangler of its own.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/faults/checks.sh
. tests/faults/checks.sh
# shellcheck source=tests/stacks/checks.sh
. tests/stacks/checks.sh

if ! command -v micromamba >/dev/null; then
    skip "install micromamba"
    exit
fi
build_for_sim "$root" symbols-programs
parent=$programs/symbols/parent
compiler=$(command -v clang || echo "${CC:-cc}")

# hide_archives FOLDER NAME...: the build in the folder finds them empty, until it fetches them.
hide_archives() {
    hiding=$1/deps
    shift
    mkdir -p "$hiding/lib" && cp -a "$root/deps/include" "$hiding" &&
        for archive; do echo '!<arch>' >"$hiding/lib/lib$archive.a"; done
}

# build_library FOLDER [FAILING_TOOL...]
build_library() {
    output=$1
    shift
    for tool; do ln -sf /bin/false "$output/$tool"; done
    PATH=$output:$PATH run_make BUILD="$output" DEPS="$output/deps" CC="$compiler" CFLAGS=-O0 LTO= \
        WARNINGS=-w LDFLAGS="${archives:+-L$archives}" "$output/libgpupool.so" 2>"$output/said"
}

# build_again [FAILING_TOOL...]: only one object depends on the archives, so this does little but link.
build_again() {
    cp -a "$folder/fetched/obj" "$scratch" && library=$scratch/libgpupool.so &&
        build_library "$scratch" "$@"
}

hide_archives "$folder/fetched" backtrace stdc++exp supc++
build_library "$folder/fetched" apt-get || { cat "$folder/fetched/said" && exit 1; }
library=$folder/fetched/libgpupool.so

set_up() {
    source=tests/symbols/parent.c
}

traced() {
    pooled GPUPOOL_STACKS=4 "$@"
}

needs_only_glibc() {
    ! readelf -d "$library" | grep NEEDED | grep -vE '\[(libc|libdl|libpthread|ld-linux.*)\.so'
}

the_build_says_what_it_fetches_in_one_line() {
    cp "$folder/fetched/said" "$err" && lines 1 . && says 'Fetching libstdc.* from conda-forge' &&
        needs_only_glibc
}

# stops_offline MESSAGE...
stops_offline() {
    ! build_again apt-get micromamba && cp "$scratch/said" "$err" && [ ! -e "$library" ] &&
        says "$@" 'micromamba, mamba or conda in PATH' 'LDFLAGS=-LFOLDER'
}

a_build_without_libbacktrace_says_what_to_install() {
    hide_archives "$scratch" backtrace stdc++exp &&
        stops_offline 'Cannot find or fetch a static libbacktrace' 'Install GCC 14'
}

copied_archives_serve_offline() {
    archives=$folder/fetched/deps/lib
    hide_archives "$scratch" backtrace stdc++exp supc++ && build_again apt-get micromamba &&
        names_are_demangled
}

# shellcheck disable=SC2086 # the compiler may be several words
static_libbacktrace() {
    archive=$($compiler -print-file-name=libbacktrace.a) && [ -f "$archive" ]
}

the_demangler_may_be_missing_alone() {
    static_libbacktrace || skip_because "the compiler has no static libbacktrace"
    hide_archives "$scratch" supc++ &&
        stops_offline 'Cannot find or fetch the C.. demangler' 'libstdc..-static' &&
        rm "$scratch/micromamba" && build_again apt-get && names_are_demangled &&
        grep -q 'Fetching libsupc++.a from conda-forge' "$scratch/said"
}

# Only a static one can be made to read a single file.
a_shared_libbacktrace_is_left_alone() {
    static_libbacktrace || skip_because "the compiler has no static libbacktrace"
    whole=$archive
    hide_archives "$scratch" backtrace stdc++exp &&
        $compiler -shared -o "$scratch/deps/lib/libbacktrace.so" -Wl,--whole-archive "$whole" \
            -Wl,--no-whole-archive && build_again && needs_only_glibc && names_are_demangled
}

# names_lines_if HABIT
names_lines_if() {
    traced "$parent" "$1" && [ ! -s "$out" ] && names 'allocated at' ALLOCATED free_twice &&
        names 'freed again at' AGAIN free_twice
}

a_deleted_program_has_its_lines() {
    cp "$parent" "$scratch" && parent=$scratch/parent && names_lines_if is-deleted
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

check_faults "$programs/faults"
check_pytest tests/symbols/test_many_frames.py
check_plugins
check_reporting_cases
for habit in waits ignores-children closes-stdin closes-stdout; do
    check "a host that $habit" names_lines_if $habit
done
check the_build_says_what_it_fetches_in_one_line
check a_build_without_libbacktrace_says_what_to_install
check copied_archives_serve_offline
check the_demangler_may_be_missing_alone
check a_shared_libbacktrace_is_left_alone
check a_deleted_program_has_its_lines
check a_modules_path_may_have_spaces_and_a_dash
check a_stripped_function_does_not_take_its_neighbours_name
