/* The parts of odd_frames.h that C cannot express. */

    .text
.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .balign 16
\name:
.endm

#if defined(__x86_64__)

/* Keeps its base in `register`, which is `number` to DWARF. */
.macro based name, register, number, rule:vararg
function \name
    .cfi_startproc
    push %\register
    .cfi_def_cfa_offset 16
    .cfi_offset \number, -16
    test %rsi, %rsi
    cmovz %rsp, %rsi
    mov %rsi, %\register
    \rule
    call *%rdi
    pop %\register
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

based call_with_frame_pointer, rbp, 6, .cfi_def_cfa_register 6
based call_with_base_register, rbx, 3, .cfi_def_cfa_register 3
/* Loads from the base and drops the result, and then adds 16 to the base. */
based call_with_expression, rbx, 3, .cfi_escape 0x0f, 8, 0x73, 0, 0x06, 0x13, 0x73, 0, 0x40, 0x22

function call_from_many_places
    .cfi_startproc
    push %rbx
    .cfi_def_cfa_offset 16
    .cfi_offset rbx, -16
    mov %rdi, %rbx
    .rept 33000
    call *%rbx
    .endr
    pop %rbx
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc

/* (function, top of the stack, return address) */
function start_coroutine
    mov %rsi, %rsp
    mov %rdx, %rbp
    push %rdx
    jmp *%rdi

/* (function, frame pointer). Has no tables, and can be copied anywhere. */
function bare_code
    push %rbp
    mov %rsi, %rbp
    call *%rdi
    pop %rbp
    ret

#elif defined(__aarch64__)

.macro based name, register, number, rule:vararg
function \name
    .cfi_startproc
    stp \register, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset \number, -16
    .cfi_offset 30, -8
    mov \register, sp
    cmp x1, 0
    csel \register, \register, x1, eq
    \rule
    blr x0
    ldp \register, x30, [sp], 16
    .cfi_def_cfa sp, 0
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

based call_with_frame_pointer, x29, 29, .cfi_def_cfa_register 29
based call_with_base_register, x19, 19, .cfi_def_cfa_register 19
based call_with_expression, x19, 19, .cfi_escape 0x0f, 8, 0x83, 0, 0x06, 0x13, 0x83, 0, 0x40, 0x22

function call_from_many_places
    .cfi_startproc
    stp x19, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 19, -16
    .cfi_offset 30, -8
    mov x19, x0
    .rept 33000
    blr x19
    .endr
    ldp x19, x30, [sp], 16
    .cfi_def_cfa_offset 0
    ret
    .cfi_endproc

function start_coroutine
    mov sp, x1
    mov x29, x2
    mov x30, x2
    mov x16, x0
    br x16

function bare_code
    stp x29, x30, [sp, -16]!
    mov x29, x1
    blr x0
    ldp x29, x30, [sp], 16
    ret

#endif

    .size bare_code, . - bare_code
function bare_code_end

    .section .note.GNU-stack, "", %progbits
