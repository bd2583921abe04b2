/* The shells' scripts as strings, so that the command can print them wherever it is installed. */
    .section .rodata
    .globl completion_for_bash, completion_for_zsh
completion_for_bash:
    .incbin "command/completion.bash"
    .byte 0
completion_for_zsh:
    .incbin "command/completion.zsh"
    .byte 0

#include "base/asm_notes.h"
