# The checks of layers and locks, on altered copies, and what only the objects can show.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" all

# refuses FILE LINE PATTERN: the sources pass, until the line is added to the file.
refuses() {
    copy=$scratch/copy
    mkdir "$copy" && cp -R base config pool report interpose command include docs "$copy" &&
        scripts/check-layers "$copy" && mkdir -p "$(dirname "$copy/$1")" &&
        printf '%s\n' "$2" >>"$copy/$1" && has_status 1 stock scripts/check-layers "$copy" && says "$3"
}

# breaks_locking FUNCTION PATTERN: a file passes the analysis, until the function is added to it.
breaks_locking() {
    needs clang
    file=$scratch/locking.c pattern=$2
    echo '#include "interpose/state/closing.h"' >"$file"
    function=$1
    set -- run_make check-locks LOCKING_SOURCES="$file"
    "$@" && echo "$function" >>"$file" && ! "$@" 2>"$err" && says "$pattern"
}

# cuda.h declares every hook, so a call of one needs no include.
no_layer_calls_a_hook() {
    cd "$build/obj/interpose" && nm -u driver/*.o state/*.o checks/*.o reclaim/*.o contexts/*.o \
        loader/*.o allocator/*.o >"$out" && grep -q ' driver$' "$out" && ! grep ' cu[A-Z]' "$out"
}

the_library_has_no_assertion() {
    nm -D -u "$library" >"$out" && grep -q pthread_create "$out" && ! grep __assert_fail "$out"
}

check "an include against the order" refuses pool/bins.c '#include "report/io/log.h"' \
    'pool/bins.c may not include report/io/log.h'
check "the command in the library" refuses command/main.c '#include "interpose/state/state.h"' \
    'command/main.c may not include interpose/'
check "one layer of verbs in the other" refuses command/traces/csv.c \
    '#include "command/programs/trial.h"' 'csv.c may not include command/programs/'
check "a circle inside a layer" refuses pool/bins.c '#include "pool/pool.h"' 'form a circle'
check "a folder that is no layer" refuses attic/old.c '' 'attic/old.c is in no layer'
check "an export among the logic" refuses interpose/state/wait.c 'EXPORT int f;' 'wait.c exports'
check "returning with the lock" breaks_locking 'WITHOUT_LOCK void f(void) { state_lock(); }' \
    'still held at the end'
check "returning without it" breaks_locking 'MAY_DROP_LOCK void f(void) { state_unlock(); }' \
    'to be held at the end'
check "taking it twice" breaks_locking 'MAY_DROP_LOCK void f(void) { state_lock(); }' \
    'already held'
check "dropping it unannounced" breaks_locking 'NEEDS_LOCK void f(void) { closing_await(0); }' \
    'requires holding .*the_right_to_drop_it'
check "reading without it" breaks_locking 'unsigned f(void) { return state.captures; }' \
    'requires holding .*the_lock'
check no_layer_calls_a_hook
check the_library_has_no_assertion
