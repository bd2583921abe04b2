/*
 * A simulated libcuda.so.1. The contract suite runs on this and on the real driver, which keeps
 * the two alike. It models behaviour only: nothing timed on it means anything.
 *
 *   SIM_FAIL=name,code,period   every period-th call of that function fails with that code
 *   SIM_SLOW=name               that function pauses 50 ms before and after its work, to open races
 *   SIM_STUCK=name              that function never returns
 *   SIM_NO_MEMORY_POOLS=1       the devices have no stream-ordered memory
 *   SIM_CARD=path               processes that name the same file share their devices
 *   SIM_INTEGRATED=1            pinned memory is taken from device 0, as on a Jetson
 *   SIM_HOST_PAGE_TABLES=1      the devices use the host's page tables, as on Grace Hopper
 *   SIM_SPILLS=1                device memory that does not fit goes to the host, as under WSL2
 *   CUDA_VISIBLE_DEVICES=1,0    the devices change places
 *   SIM_NEW_CAPTURE_ABI=1       cuStreamBeginCapture resolves to an address that no symbol has
 */
#pragma once

#include "tests/support/functions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SIM_DEVICE_MEMORY (1024 * MIB)
#define SIM_HOST_MEMORY (1100 * MIB)
enum { SIM_DEVICES = 2, SIM_HOST = SIM_DEVICES, SIM_NOWHERE = -1 };

struct CUctx_st {
    unsigned long long id;
    int device;
    bool alive, primary;
    int references, frees_in_progress;
    unsigned flags;
    CUresult fault;
    CUcontext owner; /* of its memory: itself, or a green context's primary */
    CUstream default_stream;
    CUcontext next;
};

/* Rows of bytes to copy. A linear copy is one row. */
struct transfer {
    struct side {
        uint64_t address;
        size_t pitch, slice_pitch;
        enum residence { IN_DEVICE, IN_PINNED, IN_MANAGED, IN_PAGEABLE } residence;
    } to, from;
    size_t width, height, depth;
};

struct job {
    void (*run)(const struct job *);
    uint64_t arguments[3];
    struct transfer transfer; /* of a copy */
    CUcontext context;
    uint64_t ticket;
    struct job *next;
};

struct CUstream_st {
    CUcontext context;
    unsigned long long id;
    unsigned flags;
    int priority;
    bool destroyed;
    pthread_t copier; /* whose copy of pageable memory has the stream locked; or 0 */
    CUsynchronizationPolicy policy;
    struct job *jobs; /* the first is running */
    CUstreamCaptureStatus capture;
    CUstreamCaptureMode capture_mode;
    pthread_t capture_thread;
    struct job *captured;
    CUstream next;
};

enum allocation_type { DEVICE, PINNED, MANAGED, STREAM_ORDERED, INTERNAL, LEFT_TO_CHILD };

struct allocation {
    uint64_t address;
    size_t size, footprint;
    enum allocation_type type;
    int memory; /* that it is charged to: a device, SIM_HOST or SIM_NOWHERE */
    CUcontext context;
    unsigned flags;
    bool sync_memops, filled_lazily, exported;
    bool inherited;  /* by the child of a fork */
    bool registered; /* the program's own memory */
    unsigned long long buffer_id;
    CUmemoryPool pool;
    bool is_read_mostly, was_prefetched; /* of managed memory */
    struct allocation *next;
};

/* call.c: one lock covers the whole driver, and is dropped only to wait or to run a job. */
enum needs { NEEDS_INIT, NEEDS_HEALTHY_CONTEXT_IF_ANY, NEEDS_CONTEXT };
CUresult sim_enter(const char *name, enum needs needs);
void sim_leave(const CUresult *unused);
void sim_lock(void);
void sim_unlock(void);
void sim_wait(void);
void sim_wake(void);
extern _Thread_local bool sim_in_callback;

/* For a test, which finds it with dlsym(): how often the process has called a driver function. */
size_t sim_calls_of(const char *name);

/* Starts a driver function: holds the lock until it returns, or returns the entry error. */
#define ENTER(needs)                                                                 \
    __attribute__((cleanup(sim_leave))) CUresult entry = sim_enter(__func__, needs); \
    if (entry != CUDA_SUCCESS)                                                       \
    return entry

/* context.c */
CUcontext sim_current(void);

/* stream.c */
CUstream sim_stream(CUstream handle);
void sim_await_copiers(CUstream stream);
void sim_await_all_copiers(CUcontext context);
CUresult sim_submit(CUstream handle, struct job job);
uint64_t sim_last_ticket(void);
bool sim_has_finished(CUcontext context, uint64_t ticket);
/* Whether work that the stream was given just after the ticket could start now. */
bool sim_has_reached(CUstream stream, uint64_t ticket);
CUresult sim_await_turn(CUstream stream);
bool sim_is_ordered_with(CUstream stream, CUstream other); /* implicitly, as the legacy stream is */
CUresult sim_drain_stream(CUstream stream);
CUresult sim_drain_context(CUcontext context);

/* capture.c */
CUresult sim_check_unsafe_call(void);
CUresult sim_invalidate_captures(CUcontext context);
CUresult sim_check_legacy_use(CUstream stream);
void sim_abandon_capture(CUstream stream);
extern CUstream sim_streams;

/* array.c: an array's rows are packed. */
struct array_layout {
    uint64_t address;
    size_t element_size, row_size, height, depth;
};
CUresult sim_array_layout(CUarray array, struct array_layout *layout);

/* copy_bounds.c: checks a copy, and finds where its rows are. */
CUresult sim_plan_copy(const CUDA_MEMCPY3D *copy, struct transfer *transfer);

/* copy.c */
enum copy_form { SYNCHRONOUS, ASYNCHRONOUS };
CUresult sim_copy(const CUDA_MEMCPY3D *copy, CUstream handle, enum copy_form form);
bool sim_is_copy(const struct job *job);

/* graph.c */
CUgraph sim_graph_of(struct job *jobs);
CUresult sim_capture_allocation(CUstream stream, size_t size, CUdeviceptr *address);
CUresult sim_capture_free(CUstream stream, CUdeviceptr address);
bool sim_free_graph_memory(CUdeviceptr address); /* false if none is live there */

/* import.c */
size_t sim_size_of_import(CUdeviceptr address); /* 0 if none starts there */
bool sim_free_pool_import(CUdeviceptr address);

/* memory.c */
CUresult sim_allocate_for_program(enum allocation_type type, size_t size, CUdeviceptr *address);
CUresult sim_wait_for_free(CUcontext owner);

/* pool.c: the stream-ordered pools. */
void sim_pool_take_back(const struct allocation *allocation);
void sim_pool_note_free(CUmemoryPool pool, CUstream stream);
void sim_pool_synchronise(int device, CUstream stream); /* NULL for all */
bool sim_pool_release_kept(int device);

/* card.c: a memory is a device's number or SIM_HOST. */
enum phase { RUNNING, LOCKED, CHECKPOINTED, FAILED };
struct tenant {
    _Atomic pid_t process;
    _Atomic size_t used[SIM_HOST + 1];
    _Atomic enum phase phase;
};
struct tenant *sim_tenant(pid_t process); /* 0 is the caller; NULL if it is not on the card */
size_t sim_available(int memory);
bool sim_charge(int memory, size_t size);
void sim_refund(int memory, size_t size);
CUuuid sim_uuid(int device);

/* checkpoint.c: without the lock. What a function does while the process is locked. */
CUresult sim_meet_checkpoint(const char *name);

/* arena.c */
struct allocation *sim_allocate(enum allocation_type type, size_t size, CUcontext context);
struct allocation *sim_register(uint64_t address, size_t size, CUcontext context);
void sim_release(struct allocation *allocation);
void sim_release_all(CUcontext context);
void sim_share_pinned_memory(void);
size_t sim_fill_lazily(uint64_t address, int value, size_t size);
struct allocation *sim_find(uint64_t address);
void sim_export(struct allocation *allocation, int *file, uint64_t *offset);
