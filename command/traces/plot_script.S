/* plot.py as a string, so that the command is one file. */
    .section .rodata
    .globl plot_script
plot_script:
    /* With -c, Python would import whatever is in the current folder. */
    .ascii "import sys; sys.path = [folder for folder in sys.path if folder]; "
    .incbin "command/traces/plot.py"
    .byte 0

#include "base/asm_notes.h"
