/* The text of the page, before and after its figures. */
    .section .rodata
    .globl page_before, page_after
    .hidden page_before, page_after
page_before:
    .incbin "report/render/page/page.html"
    .ascii "<style>"
    .incbin "report/render/page/page.css"
    .asciz "</style><script type=\"application/json\" id=\"profile\">"
page_after:
    .ascii "</script><script>"
    .incbin "report/render/page/flame.js"
    .incbin "report/render/page/timeline.js"
    .incbin "report/render/page/page.js"
    .asciz "</script>\n"

#include "base/asm_notes.h"
