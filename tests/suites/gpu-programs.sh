# Whole programs on the real driver, however they are linked.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

for route in dlsym default resolver old-resolver per-thread; do
    check "$route" same_output "$programs/hooks/routes" "$route"
done
check "-lcuda" same_output "$programs/hooks/linked"
for program in runtime-static runtime-shared runtime-per-thread runtime12 libraries; do
    check "$program" same_output "$programs/gpu/$program"
done
check "libraries on a full card" same_output "$programs/gpu/libraries" starved
check "starved calls" pooled "$programs/gpu/starved"
check "libraries, every mode" in_every_mode same_output "$programs/gpu/libraries"
# These wait for their results with a free, which deferral does not allow.
for program in runtime-static runtime-per-thread runtime12; do
    check "$program, other modes" in_every_mode same_output GPUPOOL_FREE=wait "$programs/gpu/$program"
done
check "an unloaded driver" same_output "$programs/hooks/routes" reopen

fill_gives_zeros() {
    pooled GPUPOOL_FILL=zero "$programs/steps" device:1000 device:8M pinned:8M free \
        zeroed-device:1000 zeroed-device:8M zeroed-pinned:8M && says 'device 0: .* 2 hits'
}
check fill_gives_zeros

an_idle_cache_is_returned() {
    pooled GPUPOOL_IDLE_RELEASE=20ms "$programs/steps" device:4M pinned:4M free sleep:1000 &&
        lines 2 '1 allocation and 1 free'
}
check an_idle_cache_is_returned

# shellcheck source=tests/traces/checks.sh
. tests/traces/checks.sh
check "replay predicts the driver's calls" predicts GPUPOOL_DEVICE_CACHE_LIMIT=64M
