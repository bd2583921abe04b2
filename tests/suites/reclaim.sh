# How the cache goes back: to neighbours, to those who cannot ask for it, and over time.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
need_a_gpu="the_video_decoder_finds_memory_straight_after_a_free
    the_size_of_an_array_is_estimated_as_the_driver_lays_it_out"
for case in $(cases_of reclaim "$need_a_gpu"); do
    check "$case" pooled "$programs/reclaim" "$case"
done

# what_the_user_set_does_not_age SETTING
what_the_user_set_does_not_age() {
    pooled "$1" "$programs/steps" device:8M free sleep:1600 && says 'device 0: .* and 0 frees$'
}
for setting in DEVICE_CACHE_LIMIT=25% DEVICE_ARENA=16M DEVICE_PREALLOC=8M:2 IDLE_RELEASE=never \
    IDLE_RELEASE=1h; do
    check "$setting does not age" what_the_user_set_does_not_age "GPUPOOL_$setting"
done

# A quota's library credits a block only to the free that matches its allocation.
memory_goes_back_by_the_matching_free_over_another_library() {
    stock SIM_STUCK=cuMemFreeAsync \
        LD_PRELOAD="$library:$programs/hooks/beneath.so:$build/sim/libcuda.so.1" "$programs/reclaim" \
        an_unused_block_goes_back_while_others_are_reused
}
check memory_goes_back_by_the_matching_free_over_another_library

# The library's state has some 40 pages.
a_fork_without_cuda_copies_few_pages() {
    stock TEST_COUNTS_FAULTS_OF_A_FORK=1 "$programs/reclaim" && own=$(cat "$out") &&
        pooled TEST_COUNTS_FAULTS_OF_A_FORK=1 "$programs/reclaim" && [ "$(cat "$out")" -lt $((own + 20)) ]
}
check a_fork_without_cuda_copies_few_pages
