/*
 * Engine::execute_with_graph_task(): show backward_route() the task, then jump where it says.
 *
 * The function returns a class through a hidden pointer, which C cannot pass on, and its later
 * arguments differ between versions. After the jump no frame of ours is in an exception's way.
 */
    .text
    .globl backward_entry
    .hidden backward_entry
    .type backward_entry, %function
    .p2align 4
backward_entry:
    .cfi_startproc

#if defined(__x86_64__)
    endbr64
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rdx, %rdi /* after the hidden pointer and `this` */
    call backward_route
    mov %rax, %r11
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11

#elif defined(__aarch64__)
    hint #25 /* paciasp, which is also a landing pad for BTI */
    .cfi_window_save
    stp x29, x30, [sp, #-96]!
    .cfi_def_cfa_offset 96
    .cfi_offset x29, -96
    .cfi_offset x30, -88
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    str x8, [sp, #80] /* the hidden pointer */
    mov x0, x1
    bl backward_route
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldp x2, x3, [sp, #32]
    ldp x4, x5, [sp, #48]
    ldp x6, x7, [sp, #64]
    ldr x8, [sp, #80]
    ldp x29, x30, [sp], #96
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    hint #29 /* autiasp */
    .cfi_window_save
    br x16

#else
#error "gpupool supports x86-64 and aarch64"
#endif

    .cfi_endproc
    .size backward_entry, . - backward_entry

#include "base/asm_notes.h"
