# What the install and wheel suites ask of every installation.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# has_the_manual PREFIX: the man page, each path that it names, and the pages behind the README.
has_the_manual() {
    named=$(grep -oE '\b(bin|include|lib|share)/[A-Za-z0-9_./-]*[A-Za-z0-9]' \
        "$1/share/man/man1/gpupool.1") || return
    for file in $named share/doc/gpupool/docs/options.md; do
        [ -e "$1/$file" ] || { echo "not installed: $file" && return 1; }
    done
}
