# The library against a recent cuda.h, which is newer than the one it is usually built with.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" build/deps/recent_cuda.found hook-programs
recent=$PWD/build/deps/recent_cuda

# A call with a zero for each parameter does not compile if one is a struct.
retried_calls_take_only_words() {
    compile="${CC:-cc} -I. -I$recent -x c"
    $compile -E interpose/driver/cuda_api.h | tr '\n;' ' \n' >"$scratch/prototypes"
    scripts/list-calls RETRIED | sed 's/.*/CUresult  *&(/' |
        grep -f - "$scratch/prototypes" >"$scratch/retried"
    [ "$(wc -l <"$scratch/retried")" -gt 50 ] &&
        ! grep -E '(,.*){11}|(float|double) +\w' "$scratch/retried" || return
    sed 's/.*CUresult *\(\w*\)(/\1(,/; s/,[^,]*/,0/g; s/(,/(/; s/.*/__typeof__(&)) result;/' \
        "$scratch/retried" | $compile -include interpose/driver/cuda_api.h -fsyntax-only -w -
}

# The header has no prototype of a function's older forms.
ordered_calls_name_their_stream_argument() {
    compile="${CC:-cc} -I. -I$recent -x c -E -P"
    $compile interpose/driver/cuda_api.h | tr '\n;' ' \n' | sed -n 's/.*CUresult  *cu/cu/p' |
        awk -F '[(,]' '{ for (i = NF; i > 1; i--) if ($i ~ /CUstream +[a-z]/) print $1, i - 2 }' \
            >"$scratch/declared"
    echo 'ORDERED_CALLS(ROW, )' | $compile -include interpose/driver/calls.h '-DROW(x,name,at)=name at;' - |
        tr ';' '\n' >"$scratch/listed"
    awk 'NR == FNR { at[$1] = $2; next } $1 in at { known++; if (at[$1] != $2) { print; wrong++ } }
        END { exit wrong || known < 30 }' "$scratch/declared" "$scratch/listed"
}

every_function_is_classified() {
    scripts/list-unclassified "$recent/cuda.h"
}

a_new_function_or_abi_is_listed() {
    set -- cuMemFree_v3 cuMemGetInfo_v2_ptsz cuStreamBeginAnything
    { cat "$recent/cuda.h" && printf 'CUresult CUDAAPI\n%s(void);\n' "$@"; } >"$scratch/cuda.h"
    has_status 1 stock scripts/list-unclassified "$scratch/cuda.h" && printf '%s\n' "$@" | diff - "$out"
}

another_file_is_refused() {
    has_status 2 stock scripts/list-unclassified include/gpupool.h && says 'declares no function' &&
        has_status 2 stock scripts/list-unclassified "$scratch/missing.h" && says missing.h
}

# A hook whose own declaration differed from the header's would not compile.
the_hooks_match_the_header() {
    ${CC:-cc} -std=gnu11 -D_GNU_SOURCE -I. -isystem "$recent" -isystem build/deps/include -Werror \
        -fsyntax-only interpose/*/*.c
}

check retried_calls_take_only_words
check ordered_calls_name_their_stream_argument
check every_function_is_classified
check a_new_function_or_abi_is_listed
check another_file_is_refused
check the_hooks_match_the_header
