/*
 * Reading a frame's rules takes several times as long as a pooled call. But nearly every frame is
 * at a fixed distance from the stack pointer or the frame pointer. So those distances are
 * remembered for each return address, and the next time a step costs two loads.
 */
#include "report/stacks/unwind.h"

#include "base/hints.h"
#include "report/stacks/thread_stack.h"
#include "report/stacks/unwind_cursor.h"

#include <string.h>

enum { INDEX_BITS = 16, INDEX_SIZE = 1 << INDEX_BITS, STEP_LIMIT = INDEX_SIZE / 2 };

enum step_kind {
    STEP_FROM_SP,
    STEP_FROM_FP,
    STEP_OUTERMOST,
    STEP_UNUSUAL, /* needs a cursor */
};

/* How to get from one frame to its caller's. */
struct step {
    uintptr_t pc;
    struct frame frame;
    enum step_kind kind;
    int32_t caller_sp;        /* from the register that `kind` names */
    int32_t pc_slot, fp_slot; /* from the caller's sp; fp_slot is 0 if fp is unchanged */
};

/*
 * Steps lie in the order in which they were learnt, so a walk reads neighbouring memory: a real
 * program evicts them from the CPU's caches between calls. The first is empty, for unknown code.
 */
static struct step steps[STEP_LIMIT + 1];
static uint16_t step_count;
static uint16_t numbers[INDEX_SIZE]; /* a hash table of the steps' return addresses */

/* The entry holds 0 if no step from the address is known. */
static uint16_t *number_for(uintptr_t pc)
{
    size_t i = (pc * 0x9e3779b97f4a7c15U) >> (64 - INDEX_BITS);
    while (numbers[i] && steps[numbers[i]].pc != pc)
        i = (i + 1) % INDEX_SIZE;
    return &numbers[i];
}

static bool is_offset(const struct rule *rule, enum rule_kind kind)
{
    return rule->kind == kind && (intptr_t)rule->offset == (int32_t)rule->offset;
}

static enum step_kind kind_of(const struct rules *rules)
{
    const struct rule *sp = &rules->registers[STACK_POINTER];
    const struct rule *fp = &rules->registers[FRAME_POINTER];
    const struct rule *pc = &rules->registers[RETURN_ADDRESS];
    if (pc->kind == RULE_UNDEFINED)
        return STEP_OUTERMOST;
    bool is_usual = !rules->is_signal_frame && is_offset(&rules->cfa, RULE_IS_REGISTER) &&
                    is_offset(pc, RULE_AT_OFFSET) && sp->kind == RULE_IS_OFFSET && !sp->offset &&
                    (fp->kind == RULE_UNCHANGED || (is_offset(fp, RULE_AT_OFFSET) && fp->offset));
    if (is_usual && rules->cfa.base == STACK_POINTER)
        return STEP_FROM_SP;
    return is_usual && rules->cfa.base == FRAME_POINTER ? STEP_FROM_FP : STEP_UNUSUAL;
}

RARE static const struct step *learn(uintptr_t pc, struct probe *probe)
{
    if (step_count == STEP_LIMIT) {
        memset(numbers, 0, sizeof numbers);
        step_count = 0;
    }
    uint16_t *number = number_for(pc);
    *number = *number ?: ++step_count;
    struct step *step = &steps[*number];
    *step = (struct step){.pc = pc, .frame = frame_returning_to(pc), .kind = STEP_OUTERMOST};
    struct rules rules;
    if (unwind_rules_at(probe, pc - 1, &rules)) {
        step->kind = kind_of(&rules);
        step->caller_sp = (int32_t)rules.cfa.offset;
        step->pc_slot = (int32_t)rules.registers[RETURN_ADDRESS].offset;
        step->fp_slot = (int32_t)rules.registers[FRAME_POINTER].offset;
    } else if (cursor_can_leave_without_rules(probe, pc)) {
        step->kind = STEP_UNUSUAL;
    }
    return step;
}

static uintptr_t base_of(const struct step *step)
{
    return step->pc - 1 - step->frame.offset;
}

/* New code can take the place of unloaded code. A run of frames in one module is checked once. */
static bool is_current(const struct step *step, const struct step *before)
{
    const struct module *module = step->frame.module;
    if (!module)
        return !mapping_at(step->pc - 1).name;
    return module->is_program ||
           (before && before->frame.module == module && base_of(before) == base_of(step)) ||
           module_is_loaded_at(module, base_of(step), step->pc - 1);
}

/* Most steps are followed by the one that was learnt next, or in a recursion by themselves. */
static const struct step *step_from(uintptr_t pc, const struct step *before, struct probe *probe)
{
    if (before && before->pc == pc)
        return before;
    bool is_next = before && before < &steps[step_count] && before[1].pc == pc;
    const struct step *step = is_next ? before + 1 : &steps[*number_for(pc)];
    return step->pc && is_current(step, before) ? step : learn(pc, probe);
}

/* Moves the site to its caller. False if it has none that can be read. */
static bool take_step(const struct step *step, struct site *site, struct stack_view *view)
{
    uintptr_t sp = (step->kind == STEP_FROM_FP ? site->fp : site->sp) + (uintptr_t)step->caller_sp;
    if (step->kind == STEP_OUTERMOST || sp == site->sp ||
        !stack_view_read(view, sp + (uintptr_t)step->pc_slot, &site->pc) ||
        (step->fp_slot && !stack_view_read(view, sp + (uintptr_t)step->fp_slot, &site->fp)))
        return false;
    site->sp = sp;
    site->pc = without_signature(site->pc);
    return site->pc != 0;
}

/* Returns 0 if a step is unusual. */
__attribute__((noinline)) static size_t take_steps(struct site site, struct found_frame *frames,
                                                   size_t depth)
{
    struct stack_view view = stack_view_from(site.sp);
    const struct step *step = NULL;
    size_t count = 0;
    do {
        step = step_from(site.pc, step, &view.probe);
        frames[count++] = (struct found_frame){.frame = step->frame, .position = site.sp};
        if (step->kind == STEP_UNUSUAL && count < depth)
            return 0;
    } while (count < depth && take_step(step, &site, &view));
    return count;
}

/* The frames that a cursor finds from a site on. */
struct collector {
    const struct site *site;
    size_t count, wanted;
    void *frames;
};

static bool has_reached_site(const struct collector *collector, const struct cursor *cursor)
{
    return collector->count > 0 || cursor->pc == collector->site->pc;
}

static bool note_frame(const struct cursor *cursor, void *data)
{
    struct collector *collector = data;
    struct found_frame *frames = collector->frames;
    if (has_reached_site(collector, cursor))
        frames[collector->count++] = (struct found_frame){
            .frame = frame_returning_to(cursor->pc), .position = cursor->registers[STACK_POINTER]};
    return collector->count < collector->wanted;
}

/* A coroutine's first function often has a made-up return address. */
static bool is_no_code(const struct frame *frame)
{
    return !frame->module && !probe_is_readable(&(struct probe){0}, frame->offset, 1);
}

size_t unwind(const struct site *site, struct found_frame *frames, size_t depth)
{
    struct collector collector = {.site = site,
                                  .count = site->pc ? take_steps(*site, frames, depth) : 0,
                                  .wanted = depth,
                                  .frames = frames};
    if (collector.count == 0)
        cursor_walk(note_frame, &collector);
    return collector.count -
           (collector.count > 1 && is_no_code(&frames[collector.count - 1].frame));
}

static bool note_registers(const struct cursor *cursor, void *data)
{
    struct collector *collector = data;
    struct registers *frames = collector->frames;
    if (has_reached_site(collector, cursor))
        memcpy(frames[collector->count++].preserved, cursor->registers, sizeof frames->preserved);
    return collector->count < collector->wanted;
}

size_t unwind_registers(const struct site *site, struct registers *frames, size_t depth)
{
    struct collector collector = {.site = site, .wanted = depth, .frames = frames};
    cursor_walk(note_registers, &collector);
    return collector.count;
}

static bool note_signal(const struct cursor *cursor, void *was_interrupted)
{
    *(bool *)was_interrupted = cursor->was_interrupted;
    return !cursor->was_interrupted;
}

bool unwind_finds_signal(void)
{
    bool was_interrupted = false;
    cursor_walk(note_signal, &was_interrupted);
    return was_interrupted;
}

struct search {
    uintptr_t address, last_sp;
    bool is_found;
};

/* A frame that seems larger is a change of stacks, with other threads' memory in between. */
enum { FRAME_SIZE_LIMIT = 64 << 10 };

static bool note_if_spanning(const struct cursor *cursor, void *data)
{
    struct search *search = data;
    uintptr_t sp = cursor->registers[STACK_POINTER];
    search->is_found = search->last_sp <= search->address && search->address < sp &&
                       sp - search->last_sp <= FRAME_SIZE_LIMIT;
    search->last_sp = sp;
    return !search->is_found;
}

bool unwind_finds_variable(uintptr_t address)
{
    if (thread_stack_end_above(address))
        return true;
    struct search search = {.address = address, .last_sp = UINTPTR_MAX};
    if (!thread_stack_end_above((uintptr_t)__builtin_frame_address(0)))
        cursor_walk(note_if_spanning, &search);
    return search.is_found;
}
