# GPUPOOL_TRACE, and gpupool replay.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/traces/checks.sh
. tests/traces/checks.sh

build_for_sim "$root" sim-programs
check_pytest tests/traces/test_recording.py tests/traces/test_replay.py
for setting in POOLING=on POOLING=off DEVICE_SPLIT=on DEVICE_ARENA=24M PINNED_ARENA=8M GUARD=1K \
    DEVICE_CACHE_LIMIT=1% PINNED_CACHE_LIMIT=6M DEVICE_MAX_SIZE=2M DEVICE_PREALLOC=4M:4,1K:9; do
    check "replay predicts $setting" predicts GPUPOOL_$setting
done
