/* A copy of pageable memory that the driver refuses changes nothing. */
#include "tests/contract/copies.h"

#include <string.h>
#include <sys/param.h>

/* The pool may give a block more room than was asked for, but not as much again. */
#define BLOCK_SIZE (32 * MIB)

static void check_invalid(struct trial trial)
{
    CHECK_EQUAL(copy_try(&trial.copy), CUDA_ERROR_INVALID_VALUE);
    CHECK(trial_is_unchanged(&trial));
}

/* The copy starts with more than enough valid rows to stage. */
static void check_overrun(CUdeviceptr block, enum form form)
{
    struct bench bench = bench_open();
    bench.host = trial_map(BUFFER_SIZE + BLOCK_SIZE);
    bench.device = block + BLOCK_SIZE - BUFFER_SIZE;
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, form, direction, (struct manner){0});
        if (form == FLAT)
            trial.copy.height += BLOCK_SIZE / trial.copy.on_host.pitch;
        else
            trial.copy.width += BLOCK_SIZE;
        check_invalid(trial);
    }
}

CASE(copies_past_the_end_of_a_block_are_invalid)
{
    check_overrun(allocate(ON_DEVICE, BLOCK_SIZE), TYPED);
}

CASE(copies_of_rows_past_the_end_of_a_block_are_invalid)
{
    check_overrun(allocate(ON_DEVICE, BLOCK_SIZE), FLAT);
}

/* These options let such a copy through, to report it. */
#define WITHOUT_CHECKS "GPUPOOL_GUARD=0 GPUPOOL_QUARANTINE=0"

static void check_refused_in(CUdeviceptr block, size_t size)
{
    unsigned char *host = trial_map(size);
    CHECK_EQUAL(cu.MemcpyHtoD(block, host, size), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemcpyDtoH(host, block, size), CUDA_ERROR_INVALID_VALUE);
}

CASE(copies_one_byte_past_the_end_of_a_reused_block_are_invalid)
{
    use_settings(WITHOUT_CHECKS);
    struct shape shape = {.kind = ON_DEVICE, .size = 5 * MIB};
    check_refused_in(allocate_recycled(&shape), shape.size + 1);
}

CASE(copies_of_a_freed_block_are_invalid)
{
    use_settings(WITHOUT_CHECKS);
    CUdeviceptr block = allocate(ON_DEVICE, 8 * MIB);
    OK(cu.MemFree(block));
    check_refused_in(block, 8 * MIB);
}

/* The driver puts such blocks side by side. */
CASE(copies_across_two_blocks_are_invalid)
{
    CUstream stream = gpu_stream();
    CUdeviceptr first = allocate(ON_DEVICE, BLOCK_SIZE);
    CUdeviceptr second = allocate(ON_DEVICE, BLOCK_SIZE);
    fill(MAX(first, second), 0x5a, MIB, stream);
    check_overrun(MIN(first, second), UNIFIED);
    CHECK(holds_only(MAX(first, second), 0x5a, MIB, stream));
}

static void check_spoiled(struct bench *bench, enum form form, void (*spoil)(struct copy *))
{
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(bench, form, direction, (struct manner){0});
        spoil(&trial.copy);
        check_invalid(trial);
    }
}

static void narrow_the_hosts_pitch(struct copy *copy)
{
    copy->on_host.pitch = copy->width - 1;
}

static void narrow_the_devices_pitch(struct copy *copy)
{
    copy->on_device.pitch = copy->width - 1;
}

CASE(copies_with_a_pitch_below_the_width_are_invalid)
{
    struct bench bench = bench_open();
    check_spoiled(&bench, FLAT, narrow_the_hosts_pitch);
    check_spoiled(&bench, FLAT, narrow_the_devices_pitch);
    check_spoiled(&bench, SOLID, narrow_the_hosts_pitch);
    check_spoiled(&bench, SOLID, narrow_the_devices_pitch);
}

static void lower_the_hosts_slices(struct copy *copy)
{
    copy->on_host.height = copy->height - 1;
}

static void lower_the_devices_slices(struct copy *copy)
{
    copy->on_device.height = copy->height - 1;
}

CASE(copies_with_slices_below_the_height_are_invalid)
{
    struct bench bench = bench_open();
    check_spoiled(&bench, SOLID, lower_the_hosts_slices);
    check_spoiled(&bench, SOLID, lower_the_devices_slices);
}

static void pass_the_last_column(struct copy *copy)
{
    copy->on_device.x = copy->on_device.pitch - copy->width + sizeof(float);
}

static void pass_the_last_row(struct copy *copy)
{
    copy->on_device.y = copy->on_device.height - copy->height + 1;
}

static void pass_the_last_slice(struct copy *copy)
{
    size_t depth = BUFFER_SIZE / copy->on_device.pitch / copy->on_device.height;
    copy->on_device.z = depth - copy->depth + 1;
}

CASE(copies_outside_an_array_are_invalid)
{
    struct bench bench = bench_open();
    check_spoiled(&bench, FLAT_ARRAY, pass_the_last_column);
    check_spoiled(&bench, FLAT_ARRAY, pass_the_last_row);
    check_spoiled(&bench, SOLID_ARRAY, pass_the_last_row);
    check_spoiled(&bench, SOLID_ARRAY, pass_the_last_slice);
}

CASE(copies_that_run_out_of_registered_memory_are_invalid)
{
    struct bench bench = bench_open();
    OK(cu.MemHostRegister(bench.host, MIB, 0));
    FOR_EACH_DIRECTION (direction) {
        check_invalid(prepare(&bench, TYPED, direction, (struct manner){0}));
        check_invalid(prepare(&bench, UNIFIED, direction, in_stream(gpu_stream())));
    }
}

CASE(copies_need_a_context)
{
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, TYPED, direction, (struct manner){0});
        OK(cu.CtxSetCurrent(NULL));
        CHECK_EQUAL(copy_try(&trial.copy), CUDA_ERROR_INVALID_CONTEXT);
        OK(cu.CtxSetCurrent(primary));
        CHECK(trial_is_unchanged(&trial));
    }
}

struct attempt {
    struct trial trial;
    CUresult result;
};

static void attempt_copy(void *argument)
{
    struct attempt *attempt = argument;
    attempt->result = copy_try(&attempt->trial.copy);
}

CASE(copies_are_not_permitted_in_a_host_function)
{
    CUstream stream = gpu_stream();
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct attempt attempt = {.trial = prepare(&bench, TYPED, direction, (struct manner){0})};
        OK(cu.LaunchHostFunc(stream, attempt_copy, &attempt));
        OK(cu.StreamSynchronize(stream));
        CHECK_EQUAL(attempt.result, CUDA_ERROR_NOT_PERMITTED);
        CHECK(trial_is_unchanged(&attempt.trial));
    }
}

/* The first copy is waiting as the kernel faults, and the others come after. */
CASE(copies_report_a_kernels_fault)
{
    CUfunction fault = kernel_load("fault");
    struct hold hold = hold_prepare();
    struct bench bench = bench_open();
    struct trial trial = prepare(&bench, TYPED, COPY_DOWN, in_stream(hold.stream));
    hold_briefly(&hold);
    OK(kernel_launch(fault, 0, 0, hold.stream));
    CHECK_EQUAL(copy_try(&trial.copy), CUDA_ERROR_LAUNCH_FAILED);
    FOR_EACH_DIRECTION (direction) {
        trial.copy.direction = direction;
        CHECK_EQUAL(copy_try(&trial.copy), CUDA_ERROR_LAUNCH_FAILED);
    }
    OK(memcmp(bench.host, trial.host_before, BUFFER_SIZE));
}
