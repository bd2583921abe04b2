# make install, uninstall and dist, from sources that are then deleted.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/install/checks.sh
. tests/install/checks.sh

build_for_sim "$root" all sim-programs
version=$(sed -n 's/^#define GPUPOOL_VERSION "\(.*\)"/\1/p' include/gpupool.h)

set_up() {
    sources=$scratch/sources
}

# The dependencies that were fetched are lent, so that no network is needed. The optimiser would take
# most of the time, and the other suites test its work.
make_there() {
    run_make -C "$sources" BUILD=build DEPS="$root/deps" CFLAGS=-O0 LDCONFIG=true "$@"
}

unpack_the_tarball() {
    [ -e .git ] || skip_because "this is no git checkout"
    release=$("$build/gpupool" --version | tr ' ' -)
    run_make dist BUILD="$scratch" && tar -xf "$scratch/$release.tar.gz" -C "$scratch" &&
        mv "$scratch/$release" "$sources"
}

# works_from PREFIX
works_from() {
    prefix=$1
    set -- "$programs/steps" device:4M free device:4M free
    rm -rf "$sources" && stock "$prefix/bin/gpupool" run -- "$@" && says ' 1 hit ' &&
        driver_path=$prefix/lib:$driver_path && stock LD_PRELOAD=libgpupool.so "$@" &&
        says ' 1 hit ' && stock LD_PRELOAD=libgpupool.so.1 "$@" && says ' 1 hit ' &&
        has_the_manual "$prefix" &&
        echo '#include <gpupool.h>' | ${CC:-cc} -I"$prefix/include" -fsyntax-only -x c -
}

from_the_tarball() {
    unpack_the_tarball && make_there install PREFIX="$scratch/my tools" && works_from "$scratch/my tools"
}

from_a_clone() {
    [ -e .git ] || skip_because "this is no git checkout"
    git clone -q "file://$PWD" "$sources" && HOME=$scratch make_there install 'PREFIX=~/prefix' &&
        works_from "$scratch/prefix" &&
        stock LD_PRELOAD="$scratch/prefix/lib/libgpupool.so" "$programs/steps" device:1 && says peak
}

uninstall_removes_what_was_staged_and_no_more() {
    set -- BUILD="${root#"$PWD"/}" DESTDIR="$scratch/stage" PREFIX=/usr
    staged=$scratch/stage/usr
    run_make "$@" install && touch "$staged/lib/other" &&
        readelf -d "$staged/lib/libgpupool.so" | grep -q 'soname: \[libgpupool.so.1\]' &&
        cmp command/completion.bash "$staged/share/bash-completion/completions/gpupool" &&
        cmp command/completion.zsh "$staged/share/zsh/site-functions/_gpupool" &&
        [ -s "$staged/share/man/man1/gpupool.1" ] && run_make "$@" uninstall &&
        [ "$(find "$scratch/stage" ! -type d)" = "$staged/lib/other" ]
}

# The libraries that make installed in the first release, and that pip installs.
plant_older_libraries() {
    set -- "$scratch/old/lib" libgpupool.so.1
    mkdir -p "$1" "$scratch/old/bin" &&
        echo 'int old;' | ${CC:-cc} -shared -fPIC -Wl,-soname,"$2" -x c - -o "$1/$2.0.0" &&
        ln -s "$2.0.0" "$1/$2" && ln -s "$2" "$1/libgpupool.so" &&
        cp "$1/$2" "$scratch/old/bin/libgpupool.so"
}

# make_over_them TARGET
make_over_them() {
    run_make BUILD="${root#"$PWD"/}" PREFIX="$scratch/old" LDCONFIG=true "$1"
}

an_upgrade_leaves_no_older_library() {
    plant_older_libraries && make_over_them install && /sbin/ldconfig -n "$scratch/old/lib" &&
        stock "$scratch/old/bin/gpupool" library &&
        [ "$(cat "$out")" = "$(realpath "$scratch/old")/lib/libgpupool.so.1" ] || return
    for file in "$scratch"/old/*/libgpupool*; do
        cmp "$library" "$file" || return
    done
}

uninstall_removes_the_first_releases_library() {
    plant_older_libraries && make_over_them uninstall && [ -z "$(ls "$scratch/old/lib")" ]
}

the_man_page_is_sound_and_has_every_setting() {
    needs mandoc
    mandoc -T lint -W warning "$root/gpupool.1" &&
        pooled GPUPOOL_HELP=1 true && names=$(grep -o 'GPUPOOL_[A-Z_]*' "$err") || return
    for name in $names; do
        grep -q "^.fB$name.fR (default" "$root/gpupool.1" || { echo "no $name" && return 1; }
    done
}

the_man_page_has_every_command() {
    stock "$build/gpupool" --help || return
    for verb in $(listed sed -n 's/^  \([a-z][a-z]*\) .*/\1/p' "$out"); do
        sed -n '/^.SH COMMANDS/,/^.SH /p' "$root/gpupool.1" | grep -A1 -x .TP | grep -qx ".B $verb" ||
            { echo "no $verb" && return 1; }
    done
}

# find_uthash [VARIABLE=value...]: apt-get fails, and curl writes a file that is not the release.
find_uthash() {
    mkdir "$scratch/bin" && ln -s /bin/false "$scratch/bin/apt-get" &&
        printf '#!/bin/sh\necho other >uthash.tar.gz\n' >"$scratch/bin/curl" &&
        chmod +x "$scratch/bin/curl" &&
        stock PATH="$scratch/bin:$PATH" "$@" scripts/find-dependency uthash "$scratch/deps"
}

uthash_is_found_in_a_conda_environment() {
    mkdir -p "$scratch/conda/include" &&
        echo '#define HASH_NONFATAL_OOM 0' >"$scratch/conda/include/uthash.h" &&
        touch "$scratch/conda/include/utlist.h" &&
        find_uthash CONDA_PREFIX="$scratch/conda" CPPFLAGS=-nostdinc && lines 0 .
}

a_wrong_download_of_uthash_is_refused_with_advice() {
    has_status 1 find_uthash CPPFLAGS=-nostdinc &&
        says 'Cannot find or fetch uthash' 'uthash.tar.gz: FAILED' 'CPPFLAGS=-IFOLDER'
}

the_version_is_the_headers() {
    stock "$build/gpupool" --version && [ "$(cat "$out")" = "gpupool $version" ] &&
        grep -q "^.TH .*\"gpupool $version\"" "$root/gpupool.1" &&
        [ "$(grep -m1 '^## ' CHANGELOG.md)" = "## $version" ]
}

# has_no GIT_GREP_ARGUMENTS...: the header defines the version, and the other two record releases.
has_no() {
    has_status 1 git grep -In "$@" :!include/gpupool.h :!CHANGELOG.md :!tests/released
}

# The manual and the tests give other projects' versions, so there a copy goes by what is before it.
# The performance page names the version that was measured, which a new release must not change.
the_version_has_no_other_copy() {
    [ -e .git ] || skip_because "this is no git checkout"
    has_no -wF "$version" -- :!docs :!tests &&
        has_no -iE 'gpupool(_version)?[-_ ="v]+[0-9]+\.[0-9]' -- . :!docs/performance.md &&
        has_no -iE '^[^#]*\bversion[ :=("]+[0-9]+\.[0-9]' -- packaging pyproject.toml Makefile '*.mk'
}

check from_the_tarball
check from_a_clone
check uninstall_removes_what_was_staged_and_no_more
check an_upgrade_leaves_no_older_library
check uninstall_removes_the_first_releases_library
check the_man_page_is_sound_and_has_every_setting
check the_man_page_has_every_command
check uthash_is_found_in_a_conda_environment
check a_wrong_download_of_uthash_is_refused_with_advice
check the_version_is_the_headers
check the_version_has_no_other_copy
