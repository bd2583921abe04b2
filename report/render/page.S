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
    .incbin "report/render/page/format.js"
    .incbin "report/render/page/dom.js"
    .incbin "report/render/page/profiles.js"
    .incbin "report/render/page/moments.js"
    .incbin "report/render/page/views.js"
    .incbin "report/render/page/search.js"
    .incbin "report/render/page/tree.js"
    .incbin "report/render/page/flame.js"
    .incbin "report/render/page/lines.js"
    .incbin "report/render/page/columns.js"
    .incbin "report/render/page/table.js"
    .incbin "report/render/page/chart.js"
    .incbin "report/render/page/timeline.js"
    .incbin "report/render/page/processes.js"
    .incbin "report/render/page/findings.js"
    .incbin "report/render/page/header.js"
    .incbin "report/render/page/page.js"
    .asciz "</script>\n"

#include "base/asm_notes.h"
