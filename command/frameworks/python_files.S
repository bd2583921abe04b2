/* The Python files of this folder as strings, so that the command is one file. */
.macro embed name
    .globl \name\()_py
\name\()_py:
    .incbin "command/frameworks/\name\().py"
    .byte 0
.endm

    .section .rodata
    embed sitecustomize
    embed gpupool_imports
    embed gpupool_cupy
    embed gpupool_jax

#include "base/asm_notes.h"
