/*
 * dlsym(handle, name): ask dlsym_route() who should answer, then jump there.
 *
 * The C library finds the scope for RTLD_NEXT and RTLD_DEFAULT from its return address. A jump
 * leaves that address the caller's; C cannot promise one at every optimisation level.
 *
 * Both glibc versions of the symbol are exported, so that a library preloaded before this one,
 * looking for the real dlsym with dlvsym(), passes its calls through here.
 */
    .text
    .globl dlsym_current, dlsym_first
    .type dlsym_current, %function
    .type dlsym_first, %function
    .symver dlsym_current, dlsym@@GLIBC_2.34
    .p2align 4
dlsym_current:
dlsym_first:
    .cfi_startproc

#if defined(__x86_64__)
    .symver dlsym_first, dlsym@GLIBC_2.2.5
    endbr64
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov 24(%rsp), %rdx
    call dlsym_route
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax

#elif defined(__aarch64__)
    .symver dlsym_first, dlsym@GLIBC_2.17
    hint #25 /* paciasp, which is also a landing pad for BTI */
    .cfi_window_save
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    stp x0, x1, [sp, #16]
    hint #7 /* xpaclri */
    mov x2, x30
    bl dlsym_route
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldp x29, x30, [sp], #32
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
    .size dlsym_current, . - dlsym_current
    .size dlsym_first, . - dlsym_first

#include "base/asm_notes.h"
