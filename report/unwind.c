/*
 * libgcc's unwinder interprets DWARF for each frame, and takes several times as long as a pooled
 * call. But the same code, with the same stack and frame pointers, keeps its return address in the
 * same place. So each step that libgcc takes is remembered, and the next time costs one load.
 */
#include "report/unwind.h"

#include <string.h>
#include <unwind.h>

/* DWARF's register numbers. */
#if defined(__x86_64__)
enum { FRAME_POINTER = 6 };
static const int preserved[PRESERVED_COUNT] = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
enum { FRAME_POINTER = 29 };
static const int preserved[PRESERVED_COUNT] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#endif

enum {
    WORD = sizeof(uintptr_t),
    INDEX_BITS = 16,
    INDEX_SIZE = 1 << INDEX_BITS,
    STEP_LIMIT = INDEX_SIZE / 2,
};

/* From one frame to its caller's. */
struct step {
    struct site site; /* fp is 0 if the frame does not use it, and so has a fixed size */
    struct frame frame;
    uintptr_t caller_sp; /* 0 in the outermost frame */
    uintptr_t pc_slot;
    uintptr_t fp_slot; /* 0 if the caller's is still in the register */
};

/*
 * Steps lie in the order in which they were learnt, so a walk reads neighbouring memory: a real
 * program evicts them from the CPU's caches between calls. The first is empty, for unknown sites.
 */
static struct step steps[STEP_LIMIT + 1];
static uint16_t step_count;
static uint16_t numbers[INDEX_SIZE]; /* a hash table of the steps' sites */

__attribute__((no_sanitize("address", "thread"))) static uintptr_t word_at(uintptr_t slot)
{
    return *(const uintptr_t *)slot; // NOLINT(performance-no-int-to-ptr)
}

/* On aarch64 the top bits may be a signature. */
static uintptr_t pc_at(uintptr_t slot)
{
    return word_at(slot) << 16 >> 16;
}

static bool starts_at(const struct step *step, const struct site *site)
{
    return step->site.pc == site->pc && step->site.sp == site->sp;
}

/* The entry holds 0 if no step from the site is known. */
static uint16_t *number_for(const struct site *site)
{
    size_t i = ((site->pc * 31 + site->sp) * 0x9e3779b97f4a7c15U) >> (64 - INDEX_BITS);
    while (numbers[i] && !starts_at(&steps[numbers[i]], site))
        i = (i + 1) % INDEX_SIZE;
    return &numbers[i];
}

/* Most steps are followed by the one that was learnt next. */
static const struct step *step_after(const struct step *before, const struct site *site)
{
    bool has_next = before && before < &steps[step_count];
    return has_next && starts_at(before + 1, site) ? before + 1 : &steps[*number_for(site)];
}

static uintptr_t base_of(const struct step *step)
{
    return step->site.pc - 1 - step->frame.offset;
}

/* New code can take the place of unloaded code. A run of frames in one module is checked once. */
static bool is_current(const struct step *step, const struct step *before)
{
    const struct module *module = step->frame.module;
    if (!module)
        return !mapping_at(step->site.pc - 1).name;
    return module->is_program ||
           (before && before->frame.module == module && base_of(before) == base_of(step)) ||
           module_is_loaded_at(module, base_of(step), step->site.pc - 1);
}

/* Returns 0 if a step is not known. */
static size_t repeat_steps(struct site site, struct found_frame *frames, size_t depth)
{
    const struct step *before = NULL;
    for (size_t count = 0;;) {
        const struct step *step = step_after(before, &site);
        if (!step->site.pc || (step->site.fp && step->site.fp != site.fp) ||
            !is_current(step, before))
            return 0;
        before = step;
        frames[count++] = (struct found_frame){step->frame, site.sp};
        if (count == depth || !step->caller_sp)
            return count;
        site.pc = pc_at(step->pc_slot);
        site.sp = step->caller_sp;
        site.fp = step->fp_slot ? word_at(step->fp_slot) : site.fp;
    }
}

/* False for a frame that is not laid out as usual, such as a signal's. */
static bool find_slots(struct step *step, const struct site *site, const struct site *caller)
{
    bool uses_fp = site->fp >= site->sp && site->fp < caller->sp && site->fp % WORD == 0;
    step->site.fp = uses_fp ? site->fp : 0;
    step->caller_sp = caller->sp;
#if defined(__x86_64__)
    step->pc_slot = caller->sp - WORD;
    /* GCC copies the return address when it realigns a frame, whose caller is then anywhere. */
    if (uses_fp && site->fp + WORD < step->pc_slot && pc_at(site->fp + WORD) == caller->pc)
        return false;
#else
    step->pc_slot = uses_fp ? site->fp + WORD : 0;
#endif
    if (step->pc_slot < site->sp || pc_at(step->pc_slot) != caller->pc)
        return false;
    if (site->fp == caller->fp)
        return true;
    step->fp_slot = site->fp;
    if (uses_fp && word_at(step->fp_slot) == caller->fp)
        return true;
    for (size_t i = 1; i <= PRESERVED_COUNT; i++) {
        step->fp_slot = step->pc_slot - i * WORD;
        if (step->fp_slot >= site->sp && word_at(step->fp_slot) == caller->fp)
            return true;
    }
    return false;
}

static struct frame learn(const struct site *site, const struct site *caller)
{
    if (step_count == STEP_LIMIT) {
        memset(numbers, 0, sizeof numbers);
        step_count = 0;
    }
    struct step step = {
        .site = {site->pc, site->sp, 0},
        .frame = frame_returning_to(site->pc),
    };
    if (!caller || find_slots(&step, site, caller)) {
        uint16_t *number = number_for(site);
        *number = *number ?: ++step_count;
        steps[*number] = step;
    }
    return step.frame;
}

struct walk {
    uintptr_t first_pc;
    size_t count, wanted;
    struct site sites[UNWIND_DEPTH_MAX + 1];
};

static _Unwind_Reason_Code note_site(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t pc = _Unwind_GetIP(context);
    if (pc && (walk->count > 0 || pc == walk->first_pc))
        walk->sites[walk->count++] =
            (struct site){pc, _Unwind_GetCFA(context), _Unwind_GetGR(context, FRAME_POINTER)};
    return walk->count < walk->wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static size_t explore(const struct site *site, struct found_frame *frames, size_t depth)
{
    static struct walk walk;
    walk.first_pc = site->pc;
    walk.count = 0;
    walk.wanted = depth + 1;
    _Unwind_Backtrace(note_site, &walk);

    size_t count = 0;
    for (; count < walk.count && count < depth; count++) {
        const struct site *caller = count + 1 < walk.count ? &walk.sites[count + 1] : NULL;
        frames[count] =
            (struct found_frame){learn(&walk.sites[count], caller), walk.sites[count].sp};
    }
    return count;
}

size_t unwind(const struct site *site, struct found_frame *frames, size_t depth)
{
    size_t count = repeat_steps(*site, frames, depth);
    return count ? count : explore(site, frames, depth);
}

struct harvest {
    uintptr_t first_pc;
    size_t count, wanted;
    struct registers *frames;
};

static _Unwind_Reason_Code note_registers(struct _Unwind_Context *context, void *data)
{
    struct harvest *harvest = data;
    if (harvest->count == 0 && _Unwind_GetIP(context) != harvest->first_pc)
        return _URC_NO_REASON;
    struct registers *frame = &harvest->frames[harvest->count++];
    for (size_t i = 0; i < PRESERVED_COUNT; i++)
        frame->preserved[i] = _Unwind_GetGR(context, preserved[i]);
    return harvest->count < harvest->wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

size_t unwind_registers(const struct site *site, struct registers *frames, size_t depth)
{
    struct harvest harvest = {site->pc, 0, depth, frames};
    _Unwind_Backtrace(note_registers, &harvest);
    return harvest.count;
}

static _Unwind_Reason_Code note_signal(struct _Unwind_Context *context, void *was_interrupted)
{
    _Unwind_GetIPInfo(context, was_interrupted);
    return *(int *)was_interrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool unwind_finds_signal(void)
{
    int was_interrupted = 0;
    _Unwind_Backtrace(note_signal, &was_interrupted);
    return was_interrupted;
}
