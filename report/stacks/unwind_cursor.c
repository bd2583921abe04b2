#include "report/stacks/unwind_cursor.h"

#include "report/stacks/thread_stack.h"

#include <signal.h>
#include <string.h>

/* Wrong rules can lead in a circle. */
enum { FRAME_LIMIT = 100000 };

enum { ALL_KNOWN = (1U << FOLLOWED_COUNT) - 1, OPERAND_LIMIT = 8 };

/* The DW_OP_ codes that signal frames, realigned frames and the linker's stubs use. */
enum {
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST,
    SHL,
    GE = 0x2a,
    LIT0 = 0x30,
    BREG0 = 0x70,
    NUMBERED_COUNT = 32,
};

struct evaluation {
    struct dwarf code;
    uintptr_t operands[OPERAND_LIMIT];
    size_t count;
};

struct stack_view stack_view_from(uintptr_t sp)
{
    return (struct stack_view){.start = sp, .end = thread_stack_end_above(sp)};
}

static bool read_register(const struct cursor *cursor, unsigned index, uintptr_t *value)
{
    bool is_known = cursor->known >> index & 1;
    *value = is_known ? cursor->registers[index] : 0;
    return is_known;
}

static void push(struct evaluation *evaluation, uintptr_t value)
{
    if (evaluation->count < OPERAND_LIMIT)
        evaluation->operands[evaluation->count++] = value;
    else
        dwarf_fail(&evaluation->code);
}

static uintptr_t pop(struct evaluation *evaluation)
{
    if (evaluation->count > 0)
        return evaluation->operands[--evaluation->count];
    dwarf_fail(&evaluation->code);
    return 0;
}

static uintptr_t combine(struct evaluation *evaluation, uintptr_t operation)
{
    uintptr_t right = operation == PLUS_UCONST ? dwarf_uleb(&evaluation->code) : pop(evaluation);
    uintptr_t left = pop(evaluation);
    switch (operation) {
    case AND:
        return left & right;
    case MINUS:
        return left - right;
    case MUL:
        return left * right;
    case PLUS:
    case PLUS_UCONST:
        return left + right;
    case SHL:
        return left << right % 64;
    case GE:
        return (intptr_t)left >= (intptr_t)right;
    default:
        dwarf_fail(&evaluation->code);
        return 0;
    }
}

static uintptr_t result_of(struct evaluation *evaluation, struct cursor *cursor,
                           uintptr_t operation)
{
    struct dwarf *code = &evaluation->code;
    uintptr_t value = 0;
    if (operation - LIT0 < NUMBERED_COUNT)
        return operation - LIT0;
    if (operation >= CONST1U && operation <= CONST8S) {
        size_t size = 1U << (operation - CONST1U) / 2;
        return operation % 2 ? (uintptr_t)dwarf_signed(code, size) : dwarf_unsigned(code, size);
    }
    if (operation == CONSTU || operation == CONSTS)
        return operation == CONSTS ? (uintptr_t)dwarf_sleb(code) : dwarf_uleb(code);
    if (operation - BREG0 < NUMBERED_COUNT) {
        if (!read_register(cursor, unwind_register(operation - BREG0), &value))
            dwarf_fail(code);
        return value + (uintptr_t)dwarf_sleb(code);
    }
    if (operation != DEREF)
        return combine(evaluation, operation);
    if (!stack_view_read(&cursor->view, pop(evaluation), &value))
        dwarf_fail(code);
    return value;
}

static bool evaluate(struct cursor *cursor, const struct rule *rule, uintptr_t cfa,
                     uintptr_t *value)
{
    struct evaluation evaluation = {
        .code = {.at = rule->expression, .end = rule->expression + rule->expression_size},
        .operands = {cfa},
        .count = 1};
    while (dwarf_has_more(&evaluation.code)) {
        uintptr_t operation = dwarf_unsigned(&evaluation.code, 1);
        if (operation == DROP)
            pop(&evaluation);
        else
            push(&evaluation, result_of(&evaluation, cursor, operation));
    }
    *value = pop(&evaluation);
    return !evaluation.code.has_failed;
}

/* `value` is the caller's value of the register at `index`. */
static bool apply(struct cursor *cursor, const struct rule *rule, unsigned index, uintptr_t cfa,
                  uintptr_t *value)
{
    switch (rule->kind) {
    case RULE_UNCHANGED:
        return read_register(cursor, index, value);
    case RULE_AT_OFFSET:
        return stack_view_read(&cursor->view, cfa + rule->offset, value);
    case RULE_IS_OFFSET:
        *value = cfa + rule->offset;
        return true;
    case RULE_IS_REGISTER:
        if (!read_register(cursor, rule->base, value))
            return false;
        *value += rule->offset;
        return true;
    case RULE_AT_EXPRESSION:
        return evaluate(cursor, rule, cfa, value) && stack_view_read(&cursor->view, *value, value);
    case RULE_IS_EXPRESSION:
        return evaluate(cursor, rule, cfa, value);
    default:
        return false;
    }
}

static bool follow(struct cursor *cursor, const struct rules *rules)
{
    uintptr_t cfa = 0;
    if (!apply(cursor, &rules->cfa, NOT_FOLLOWED, 0, &cfa))
        return false;
    uintptr_t caller[FOLLOWED_COUNT] = {0};
    unsigned known = 0;
    for (unsigned i = 0; i < FOLLOWED_COUNT; i++)
        if (apply(cursor, &rules->registers[i], i, cfa, &caller[i]))
            known |= 1U << i;
    /* Only an interrupted function can have no frame, or its return address still in a register. */
    bool has_moved = caller[STACK_POINTER] != cursor->registers[STACK_POINTER] &&
                     rules->registers[RETURN_ADDRESS].kind != RULE_UNCHANGED;
    if (!(known >> RETURN_ADDRESS & known >> STACK_POINTER & 1) ||
        !(has_moved || cursor->was_interrupted))
        return false;
    memcpy(cursor->registers, caller, sizeof caller);
    cursor->known = known;
    cursor->pc = without_signature(caller[RETURN_ADDRESS]);
    cursor->was_interrupted = rules->is_signal_frame;
    return true;
}

#if defined(__aarch64__)
/* The kernel's code for the return from a handler has no rules, and is known by its instructions.
 */
bool cursor_can_leave_without_rules(struct probe *probe, uintptr_t pc)
{
    const uintptr_t call_of_sigreturn = 0xd4000001d2801168;
    return probe_is_readable(probe, pc, sizeof pc) && word_at(pc) == call_of_sigreturn;
}

static bool leave_signal_frame(struct cursor *cursor)
{
    uintptr_t saved =
        cursor->registers[STACK_POINTER] + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
    if (!cursor_can_leave_without_rules(&cursor->view.probe, cursor->pc) ||
        !probe_is_readable(&cursor->view.probe, saved, offsetof(mcontext_t, pstate)))
        return false;
    /* The stack pointer follows x30, as in DWARF's numbers. */
    for (uintptr_t number = 0; number < NUMBERED_COUNT; number++)
        if (unwind_register(number) != NOT_FOLLOWED)
            cursor->registers[unwind_register(number)] =
                word_at(saved + offsetof(mcontext_t, regs) + number * sizeof number);
    cursor->known = ALL_KNOWN;
    cursor->pc = word_at(saved + offsetof(mcontext_t, pc));
    cursor->was_interrupted = true;
    return true;
}
#else
/* glibc's code for the return from a handler has rules. */
bool cursor_can_leave_without_rules(struct probe *probe, uintptr_t pc)
{
    (void)probe;
    (void)pc;
    return false;
}

static bool leave_signal_frame(const struct cursor *cursor)
{
    (void)cursor;
    return false;
}
#endif

__attribute__((noinline)) static bool step_out(struct cursor *cursor)
{
    struct rules rules;
    uintptr_t address = cursor->pc - !cursor->was_interrupted;
    bool has_caller = unwind_rules_at(&cursor->view.probe, address, &rules)
                          ? follow(cursor, &rules)
                          : leave_signal_frame(cursor);
    /* The handler may have had a stack of its own. */
    if (cursor->was_interrupted)
        cursor->view.end = 0;
    return has_caller && cursor->pc;
}

/* Stores the followed registers in their order, with the address of this code as the last. */
#if defined(__x86_64__)
#define STORE_REGISTERS(array)                                                                  \
    __asm__ volatile("mov %%rbx, (%0); mov %%r12, 8(%0); mov %%r13, 16(%0); mov %%r14, 24(%0);" \
                     "mov %%r15, 32(%0); mov %%rbp, 40(%0); mov %%rsp, 48(%0);"                 \
                     "lea (%%rip), %%rax; mov %%rax, 56(%0)"                                    \
                     :                                                                          \
                     : "r"(array)                                                               \
                     : "rax", "memory")
#elif defined(__aarch64__)
#define STORE_REGISTERS(array)                                                             \
    __asm__ volatile("stp x19, x20, [%0]; stp x21, x22, [%0, 16]; stp x23, x24, [%0, 32];" \
                     "stp x25, x26, [%0, 48]; stp x27, x28, [%0, 64]; mov x9, sp;"         \
                     "stp x29, x9, [%0, 80]; adr x9, .; str x9, [%0, 96]"                  \
                     :                                                                     \
                     : "r"(array)                                                          \
                     : "x9", "memory")
#endif

__attribute__((noinline)) void cursor_walk(cursor_visitor *visit, void *data)
{
    struct cursor cursor = {.known = ALL_KNOWN};
    STORE_REGISTERS(cursor.registers);
    cursor.pc = cursor.registers[RETURN_ADDRESS];
    cursor.view = stack_view_from(cursor.registers[STACK_POINTER]);
    for (size_t count = 0; count < FRAME_LIMIT && step_out(&cursor); count++)
        if (!visit(&cursor, data))
            break;
}
