/* Where a function keeps its caller's registers, by DWARF's call frame instructions. */
#pragma once

#include "report/stacks/dwarf.h"
#include "report/stacks/probe.h"
#include "report/stacks/unwind_registers.h"

/* Turns DWARF's number for a register into its index among the followed ones. */
unsigned unwind_register(uintptr_t number);

enum rule_kind {
    RULE_UNCHANGED,
    RULE_UNDEFINED,
    RULE_AT_OFFSET,     /* from the CFA, which is the caller's stack pointer */
    RULE_IS_OFFSET,     /* from the CFA */
    RULE_IS_REGISTER,   /* plus the offset */
    RULE_AT_EXPRESSION, /* which is given the CFA */
    RULE_IS_EXPRESSION,
};

struct rule {
    uint8_t kind, base; /* `base` is the register of RULE_IS_REGISTER */
    uint32_t expression_size;
    union {
        uintptr_t offset;
        const uint8_t *expression;
    };
};

struct rules {
    struct rule cfa, registers[FOLLOWED_COUNT];
    bool is_signal_frame;
};

/* False if the code at `address` has no rules that can be read. */
bool unwind_rules_at(struct probe *probe, uintptr_t address, struct rules *rules);
