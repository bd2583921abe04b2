# make install, uninstall and dist, from sources that are then deleted.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" all sim-programs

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

the_man_page_is_sound_and_has_every_setting() {
    needs mandoc
    mandoc -T lint -W warning "$root/gpupool.1" &&
        pooled GPUPOOL_HELP=1 true && names=$(grep -o 'GPUPOOL_[A-Z_]*' "$err") || return
    for name in $names; do
        grep -q "^.fB$name.fR (default" "$root/gpupool.1" || { echo "no $name" && return 1; }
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

the_conda_recipe_has_the_headers_version() {
    grep -qxF "  version: \"$("$build/gpupool" --version | cut -d' ' -f2)\"" packaging/conda/recipe.yaml
}

check from_the_tarball
check from_a_clone
check uninstall_removes_what_was_staged_and_no_more
check the_man_page_is_sound_and_has_every_setting
check uthash_is_found_in_a_conda_environment
check a_wrong_download_of_uthash_is_refused_with_advice
check the_conda_recipe_has_the_headers_version
