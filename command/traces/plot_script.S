/* plot.py as a string, so that the command is one file. */
    .section .rodata
    .globl plot_script
plot_script:
    .incbin "command/traces/plot.py"
    .byte 0

#include "base/asm_notes.h"
