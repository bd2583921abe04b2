# gpupool plot.
# shellcheck disable=SC2154,SC2034,SC2016 # shared with tests/run; and a dollar in a name

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh

build_for_sim "$root" sim-programs
sample=tests/traces/version-1.csv

set_up() {
    picture=$scratch/picture
}

has_matplotlib() {
    with_module matplotlib true || exit
}

# A python3 that keeps what it is given.
the_series_are_those_of_the_trace() {
    mkdir "$scratch/bin" && printf '#!/bin/sh\ncat\n' >"$scratch/bin/python3" &&
        chmod +x "$scratch/bin/python3" && printf '%s\n' op,kind,id,bytes alloc,device,1,1000 \
        free,device,1, alloc,device,2,1024 alloc,device,3,1025 >"$scratch/short.csv" &&
        PATH=$scratch/bin:$PATH gpupool plot "$scratch/short.csv" -o x.png &&
        tr -d ' \n' <"$out" >"$err" && says '"in_use":\[1000,1000,1024,2049\]' \
        '"replayed":\[1024,1024,1024,2560\]' '"hits":\[(0,){10}1(,0)+\]' '"misses":\[(0,){10}1,1(,0)+\]'
}

each_format_is_drawn() {
    has_matplotlib
    cp $sample "$scratch/a\$^\$.csv"
    gpupool plot "$scratch/a\$^\$.csv" -o "$picture.svg" || return
    for text in 'device 0: memory' 'device 1: requests' 'pinned: memory' seconds 'as recorded'; do
        grep -qF "$text" "$picture.svg" || return
    done
    gpupool plot -o "$picture.png" tests/traces/rmm.csv && head -c 4 "$picture.png" | grep -qa PNG &&
        gpupool plot $sample --output="$picture.PDF" && head -c 4 "$picture.PDF" | grep -q %PDF
}

a_failure_is_explained_and_keeps_the_old_picture() {
    has_matplotlib
    echo old >"$picture.png"
    fails_with 1 plot README.md -o "$picture.png" && lines 1 . && says 'README.md:[0-9]+: a header' &&
        head -n 2 $sample >"$scratch/empty" && fails_with 1 plot "$scratch/empty" -o "$picture.png" &&
        says 'nothing to draw' && [ "$(cat "$picture.png")" = old ] &&
        fails_with 1 plot $sample -o "$picture.csv" && says 'name a .png' &&
        fails_with 1 plot $sample -o "$picture" && says 'name a .png' &&
        fails_with 1 plot $sample -o "$scratch/no/a.png" && says 'cannot write .*: No such file'
}

what_is_missing_is_named() {
    mkdir "$scratch/modules" && echo 'raise ImportError' >"$scratch/modules/matplotlib.py"
    ! stock PATH=/nowhere "$build/gpupool" plot $sample -o x.png && says 'plot needs python3' &&
        { command -v python3 || return 77; } &&
        PYTHONPATH=$scratch/modules fails_with 1 plot $sample -o x.png && lines 1 . &&
        says 'pip install matplotlib'
}

no_module_comes_from_the_current_folder() {
    has_matplotlib
    cp $sample "$scratch" && cd "$scratch" && echo 'raise SystemExit(1)' >json.py &&
        gpupool plot version-1.csv -o a.png
}

check the_series_are_those_of_the_trace
check each_format_is_drawn
check a_failure_is_explained_and_keeps_the_old_picture
check what_is_missing_is_named
check no_module_comes_from_the_current_folder
