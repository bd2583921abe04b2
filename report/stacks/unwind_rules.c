#include "report/stacks/unwind_rules.h"

#include "report/stacks/unwind_tables.h"

/* DWARF's DW_CFA_ codes. The first three have an operand in their low six bits. */
enum {
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE_WITH_PC = 0x2c,
    NEGATE_RA_STATE,
    GNU_ARGS_SIZE,
};

/* Compilers remember one state at a time. */
enum { REMEMBERED_LIMIT = 3 };

struct machine {
    struct unwind_entry entry;
    struct dwarf code;
    uintptr_t location;
    struct rules *rules;
    struct rules initial, remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
};

unsigned unwind_register(uintptr_t number)
{
#if defined(__x86_64__)
    static const uint8_t numbers[FOLLOWED_COUNT] = {3, 12, 13, 14, 15, 6, 7, 16};
#elif defined(__aarch64__)
    static const uint8_t numbers[FOLLOWED_COUNT] = {19, 20, 21, 22, 23, 24, 25,
                                                    26, 27, 28, 29, 31, 30};
#endif
    unsigned index = 0;
    while (index < FOLLOWED_COUNT && numbers[index] != number)
        index++;
    return index;
}

static uint8_t take_register(struct machine *machine)
{
    return (uint8_t)unwind_register(dwarf_uleb(&machine->code));
}

static uintptr_t take_offset(struct machine *machine, bool is_signed)
{
    struct dwarf *code = &machine->code;
    return (is_signed ? (uintptr_t)dwarf_sleb(code) : dwarf_uleb(code)) * machine->entry.data_unit;
}

static struct rule take_expression(struct machine *machine, enum rule_kind kind)
{
    struct dwarf block = dwarf_block(&machine->code);
    return (struct rule){.kind = (uint8_t)kind,
                         .expression_size = (uint32_t)(block.end - block.at),
                         .expression = block.at};
}

static struct rule take_rule(struct machine *machine, uintptr_t operation, unsigned target)
{
    switch (operation) {
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        return (struct rule){.kind = RULE_AT_OFFSET,
                             .offset = take_offset(machine, operation == OFFSET_EXTENDED_SF)};
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        return (struct rule){.kind = RULE_IS_OFFSET,
                             .offset = take_offset(machine, operation == VAL_OFFSET_SF)};
    case RESTORE:
    case RESTORE_EXTENDED:
        return target == NOT_FOLLOWED ? (struct rule){0} : machine->initial.registers[target];
    case REGISTER:
        return (struct rule){.kind = RULE_IS_REGISTER, .base = take_register(machine)};
    case EXPRESSION:
        return take_expression(machine, RULE_AT_EXPRESSION);
    case VAL_EXPRESSION:
        return take_expression(machine, RULE_IS_EXPRESSION);
    case SAME_VALUE:
        return (struct rule){.kind = RULE_UNCHANGED};
    case UNDEFINED:
        break;
    default:
        dwarf_fail(&machine->code);
    }
    return (struct rule){.kind = RULE_UNDEFINED};
}

static void define_register(struct machine *machine, uintptr_t operation, unsigned target)
{
    struct rule rule = take_rule(machine, operation, target);
    if (target != NOT_FOLLOWED)
        machine->rules->registers[target] = rule;
}

static void define_cfa(struct machine *machine, uintptr_t operation)
{
    struct rule *cfa = &machine->rules->cfa;
    if (operation == DEF_CFA || operation == DEF_CFA_SF || operation == DEF_CFA_REGISTER) {
        cfa->kind = RULE_IS_REGISTER;
        cfa->base = take_register(machine);
    }
    if (operation == DEF_CFA || operation == DEF_CFA_OFFSET)
        cfa->offset = dwarf_uleb(&machine->code);
    if (operation == DEF_CFA_SF || operation == DEF_CFA_OFFSET_SF)
        cfa->offset = take_offset(machine, true);
    /* An offset must not replace an expression's address. */
    if (cfa->kind != RULE_IS_REGISTER)
        cfa->kind = RULE_UNDEFINED;
}

static void remember_or_restore(struct machine *machine, uintptr_t operation)
{
    if (operation == REMEMBER_STATE && machine->remembered_count < REMEMBERED_LIMIT)
        machine->remembered[machine->remembered_count++] = *machine->rules;
    else if (operation == RESTORE_STATE && machine->remembered_count > 0)
        *machine->rules = machine->remembered[--machine->remembered_count];
    else
        dwarf_fail(&machine->code);
}

static void execute(struct machine *machine, uintptr_t operation, uintptr_t operand)
{
    struct dwarf *code = &machine->code;
    switch (operation) {
    case ADVANCE_LOC:
        machine->location += operand * machine->entry.code_unit;
        break;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->location +=
            dwarf_unsigned(code, 1U << (operation - ADVANCE_LOC1)) * machine->entry.code_unit;
        break;
    case SET_LOC:
        machine->location = dwarf_pointer(code, machine->entry.pointer_encoding);
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        define_cfa(machine, operation);
        break;
    case DEF_CFA_EXPRESSION:
        machine->rules->cfa = take_expression(machine, RULE_IS_EXPRESSION);
        break;
    case REMEMBER_STATE:
    case RESTORE_STATE:
        remember_or_restore(machine, operation);
        break;
    case GNU_ARGS_SIZE:
        dwarf_uleb(code);
        break;
    case NOP:
    case NEGATE_RA_STATE: /* a signature is taken off every return address */
    case NEGATE_RA_STATE_WITH_PC:
        break;
    case OFFSET:
    case RESTORE:
        define_register(machine, operation, unwind_register(operand));
        break;
    default:
        define_register(machine, operation, take_register(machine));
    }
}

static bool run_until(struct machine *machine, struct dwarf code, uintptr_t address)
{
    machine->code = code;
    while (dwarf_has_more(&machine->code) && machine->location <= address) {
        uintptr_t byte = dwarf_unsigned(&machine->code, 1);
        execute(machine, byte < ADVANCE_LOC ? byte : byte & RESTORE, byte % ADVANCE_LOC);
    }
    return !machine->code.has_failed;
}

bool unwind_rules_at(struct probe *probe, uintptr_t address, struct rules *rules)
{
    struct machine machine = {.rules = rules};
    struct unwind_entry *entry = &machine.entry;
    if (!unwind_tables_find(probe, address, entry) ||
        unwind_register(entry->return_register) != RETURN_ADDRESS)
        return false;
    *rules = (struct rules){.cfa.kind = RULE_UNDEFINED, .is_signal_frame = entry->is_signal_frame};
    rules->registers[STACK_POINTER].kind = RULE_IS_OFFSET;
    machine.location = entry->function;
    if (!run_until(&machine, entry->common_instructions, address))
        return false;
    machine.initial = *rules;
    return run_until(&machine, entry->instructions, address);
}
