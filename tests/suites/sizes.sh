# Sizes and places that the driver does not state: arrays, virtual memory, and a process's share.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs

# counts_as TEXT ARGUMENTS...
counts_as() {
    expected=$1
    shift
    pooled GPUPOOL_STACKS=1 "$programs/sizes" "$@" && says "leak: $expected in 1 block"
}

# Each of 2,048 layers has five levels of a tile or more: 4 KiB, 1 KiB, and three of 512 B.
levels_end_at_one_element() {
    for levels in 5 31 100; do
        counts_as 'array 0: 13 MiB' array 16 16 2048 0x20 4 1 $levels || return
    done
    counts_as 'array 0: 8 MiB' array 16 16 2048 0x20 4 1 0
}

# Format, channels, and the mebibytes of 2,048 by 2,048 elements. All but video are an H100's.
each_format_has_its_size() {
    for row in 0x10:2:16 0x50:4:16 0x91:4:2 0x95:4:4 0x97:1:2 0x9e:4:4 0xc0:1:4 0xc2:4:16 \
        0xc5:4:32 0xc9:1:8 0xcb:4:32 0xb0:1:6 0x9f:1:12 0xa5:2:8 0xb1:4:32; do
        format=${row%%:*} rest=${row#*:}
        counts_as "array 0: ${rest#*:} MiB" array 2048 2048 0 "$format" "${rest%:*}" 0 || return
    done
}

every_format_has_levels() {
    counts_as 'array 0: 21 MiB' array 2048 2048 0 0xc2 4 0 3 &&
        counts_as 'array 0: 5 MiB' array 2048 2048 0 0x9d 4 0 2
}

# The last location is the second locality domain of GPU 1.
virtual_memory_counts_where_it_is() {
    counts_as 'virtual 1: 2 MiB' virtual 1 1 && counts_as 'pinned: 2 MiB' virtual 3 1 &&
        counts_as 'virtual 1: 2 MiB' virtual 6 0x101
}

# share_is SENTENCE VARIABLE=value...: with 2 MiB in use.
share_is() {
    expected=$1
    shift
    pooled GPUPOOL_PROFILE="$scratch/profile" "$@" "$programs/steps" device:2M && says "$expected"
}

a_mig_instance_has_a_share() {
    share_is 'another 100 MiB' SIM_MIG=1 SIM_PROCESSES=me:102,900
}

the_mps_server_is_not_the_process() {
    share_is 'another 100 MiB' SIM_PROCESSES=30 SIM_MPS_CLIENTS=900,me:102 &&
        share_is 'another 100 MiB' SIM_PROCESSES=30 SIM_MPS_CLIENTS=102 &&
        share_is 'another 100 MiB' SIM_PROCESSES=30,102 SIM_MPS_CLIENTS=102 &&
        share_is 'another 100 MiB' SIM_PROCESSES=30,me:102 SIM_MPS_CLIENTS=900 &&
        share_is 'NVML does not say' SIM_PROCESSES=30 SIM_MPS_CLIENTS=900,102 &&
        share_is 'NVML does not say' SIM_PROCESSES=30,102 SIM_MPS_CLIENTS=900
}

check levels_end_at_one_element
check each_format_has_its_size
check every_format_has_levels
check virtual_memory_counts_where_it_is
check a_mig_instance_has_a_share
check the_mps_server_is_not_the_process
