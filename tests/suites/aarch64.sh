# The hook tests, cross-built and run under qemu-user.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/hooks/checks.sh
. tests/hooks/checks.sh

if command -v aarch64-linux-gnu-gcc >/dev/null && command -v qemu-aarch64 >/dev/null; then
    emulator=qemu-aarch64
    for level in O0 O2; do
        build_for_sim "$root/aarch64-$level" hook-programs CC=aarch64-linux-gnu-gcc \
            CFLAGS="-$level -g1" DEPS="${root#"$PWD"/}/aarch64-deps"
        check_hooks "-$level"
    done
    emulator=
else
    skip "install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user"
fi
