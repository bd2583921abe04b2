# The parsers under libFuzzer, ASan and UBSan. FUZZ_RUNS and FUZZ_SEED give a longer or another run.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# fuzz TARGET: an input that fails is left in the build folder.
fuzz() {
    time_limit=0 seeds=$scratch/seeds
    write_seeds
    # A record is large, and each one that can be read is also rendered.
    if [ "$1" = records ]; then runs=10000 length=150000; else runs=100000 length=5000; fi
    # shellcheck disable=SC2086 # two words or none
    stock $fixed_layout "$programs/fuzz/$1" -seed="${FUZZ_SEED:-1}" -runs="${FUZZ_RUNS:-$runs}" \
        -max_len=$length -timeout=60 -artifact_prefix="$build/" "$seeds/$1" && says '^Done '
}

write_seeds() {
    mkdir -p "$seeds/settings" "$seeds/suppressions" "$seeds/traces" "$seeds/records"
    for text in 1.5GiB 25% 18446744073709551615 4M:16,1%:2 500ms SIGUSR1 log.%p.%h.%r%% GUARD=1k; do
        printf %s $text >"$seeds/settings/$text"
    done
    # shellcheck disable=SC2016 # the dollar is a pattern's
    printf '# note\r\nleak:^a*b::make\nleak: a*(aba)$\nother\n' >"$seeds/suppressions/utf-8"
    iconv -t UTF-16 <"$seeds/suppressions/utf-8" >"$seeds/suppressions/utf-16"
    cp tests/traces/*.csv "$seeds/traces"
    for file in tests/profile/records/*.gz; do
        gzip -dc "$file" >"$seeds/records/$(basename "$file" .gz)"
    done
    printf 'title\n"op";kind;id;bytes\nalloc;device;1;9.0\nfree;device;1;\n' >"$seeds/traces/short"
}

if echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
    clang -fsanitize=fuzzer,address -x c - -o "$folder/probe" 2>/dev/null; then
    build_for_sim "$root/fuzz" fuzz-programs CC=clang WARNINGS=-w \
        CPPFLAGS="${CPPFLAGS:-} -DSUPPRESSION_FILE_MAX=4096" \
        CFLAGS="-O2 -g1 -fsanitize-coverage-ignorelist=tests/fuzz/unguided.txt" \
        SANITIZE=fuzzer-no-link,address,undefined
    for target in settings suppressions traces records; do
        check $target fuzz $target
    done
else
    skip "install clang and libclang-rt-dev"
fi
