/* Which bytes a copy of pageable memory moves, and when the program may use its side again. */
#include "tests/contract/copies.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_every_form(struct manner manner)
{
    struct bench bench = bench_open();
    FOR_EACH_FORM (form)
        check_both_directions(&bench, form, manner);
}

CASE(copies_move_only_their_rows_when_synchronous)
{
    check_every_form((struct manner){0});
}

CASE(copies_move_only_their_rows_when_asynchronous)
{
    check_every_form(in_stream(gpu_stream()));
}

CASE(copies_move_only_their_rows_when_synchronous_and_per_thread)
{
    check_every_form((struct manner){.is_per_thread = true});
}

CASE(copies_move_only_their_rows_when_asynchronous_and_per_thread)
{
    check_every_form((struct manner){.is_async = true, .is_per_thread = true});
}

/* The end is overwritten first, as a late reader would be there. */
static void check_source_may_be_overwritten(struct trial trial)
{
    OK(copy_try(&trial.copy));
    for (size_t end = trial.host_size; end > 0; end -= 64 * KIB)
        memset(trial.copy.host + end - 64 * KIB, 0, 64 * KIB);
    CHECK(trial_has_reached_device(&trial));
}

CASE(copies_let_the_source_be_overwritten_on_return)
{
    struct manner manner = in_stream(gpu_stream());
    struct bench bench = bench_open();
    FOR_EACH_FORM (form)
        check_source_may_be_overwritten(prepare(&bench, form, COPY_UP, manner));
    check_source_may_be_overwritten(prepare(&bench, TYPED, COPY_UP, (struct manner){0}));
}

CASE(copies_let_the_destination_be_read_on_return)
{
    struct manner manner = in_stream(gpu_stream());
    struct bench bench = bench_open();
    for (int i = 0; i < 8; i++) {
        struct trial trial = prepare(&bench, TYPED, COPY_DOWN, manner);
        const struct copy *copy = &trial.copy;
        size_t tail = copy->width - 64;
        OK(copy_try(copy));
        OK(memcmp(copy->host + copy->on_host.x + tail,
                  trial.device_before + copy->on_device.x + tail, 64));
    }
}

CASE(copies_fill_untouched_pages)
{
    struct bench bench = bench_open();
    const unsigned char *zeros = trial_map(BUFFER_SIZE);
    for (enum form form = TYPED; form <= FLAT; form++) {
        struct trial trial = prepare(&bench, form, COPY_DOWN, (struct manner){0});
        trial.copy.host = trial_map(BUFFER_SIZE);
        trial.host_before = zeros;
        check_copy(&trial);
    }
}

CASE(copies_read_a_file_that_is_mapped_read_only)
{
    struct bench bench = bench_open();
    struct trial trial = prepare(&bench, TYPED, COPY_UP, (struct manner){0});
    int file = memfd_create("weights", MFD_CLOEXEC);
    CHECK_EQUAL(write(file, bench.host, BUFFER_SIZE), BUFFER_SIZE);
    trial.copy.host = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, file, 0);
    check_copy(&trial);
}

CASE(copies_cross_registered_memory_in_the_middle)
{
    struct bench bench = bench_open();
    OK(cu.MemHostRegister(bench.host + 2 * MIB, MIB, 0));
    check_both_directions(&bench, TYPED, (struct manner){0});
    check_both_directions(&bench, UNIFIED, in_stream(gpu_stream()));
}

CASE(copies_may_end_in_registered_memory)
{
    struct bench bench = bench_open();
    OK(cu.MemHostRegister(bench.host + 4 * MIB, 2 * MIB, 0));
    check_both_directions(&bench, TYPED, (struct manner){0});
}

CASE(copies_reach_managed_memory)
{
    struct bench bench = bench_open();
    bench.device = allocate_managed(BUFFER_SIZE);
    check_both_directions(&bench, UNIFIED, in_stream(gpu_stream()));
}

CASE(stream_ordered_memory_takes_pageable_copies)
{
    CUstream stream = gpu_stream();
    struct bench bench = bench_open();
    OK(cu.MemAllocAsync(&bench.device, BUFFER_SIZE, stream));
    check_both_directions(&bench, UNIFIED, in_stream(stream));
}

CASE(copies_reach_the_memory_of_another_context)
{
    create_context(0);
    CUdeviceptr foreign = allocate(ON_DEVICE, BUFFER_SIZE);
    OK(cu.CtxSetCurrent(primary));
    struct bench bench = bench_open();
    bench.device = foreign;
    check_both_directions(&bench, UNIFIED, (struct manner){0});
}

CASE(copies_work_in_two_contexts_by_turns)
{
    CUcontext other = create_context(0);
    struct bench there = bench_open();
    OK(cu.CtxSetCurrent(primary));
    struct bench here = bench_open();
    for (int i = 0; i < 4; i++) {
        OK(cu.CtxSetCurrent(i % 2 ? primary : other));
        check_both_directions(i % 2 ? &here : &there, TYPED, (struct manner){0});
    }
}
