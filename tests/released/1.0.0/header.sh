# Programs that were built with this release's gpupool.h, of which this folder has a copy.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

the_soname_and_the_symbols_remain() {
    readelf -d "$library" >"$out" && prints 'SONAME.*\[libgpupool\.so\.1\]' &&
        nm -D --defined-only "$library" >"$out" &&
        prints ' T gpupool_export_stats$' ' T gpupool_export_trim$' ' T gpupool_export_report$'
}

# build_user [FLAGS...]
build_user() {
    ${CC:-cc} -std=gnu11 -Wall -Wextra -Werror -I. "$@" "$release/user.c" -o "$scratch/user" \
        -L"$build/sim" -lcudart -ldl
}

a_program_built_with_the_header_works() {
    build_user && stock "$scratch/user" && prints '^absent$' &&
        reported "$scratch/user" && prints '^loaded$' && shows 'not at_exit and live["bytes"] == 11 * M'
}

# With the present header included first, the guard of the copy leaves the copy out.
its_source_builds_with_the_present_header() {
    build_user -include include/gpupool.h && pooled "$scratch/user" && prints '^loaded$'
}

still the_soname_and_the_symbols_remain
still a_program_built_with_the_header_works
still its_source_builds_with_the_present_header
