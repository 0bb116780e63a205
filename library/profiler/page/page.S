/* Joins the parts of the report page into one C string. CHART_JS is the library's file name. */

.macro element name, file
  .ascii "<\name>\n"
  .incbin "\file"
  .ascii "</\name>\n"
.endm

  .section .rodata
  .globl kReportPage
  .hidden kReportPage
kReportPage:
#ifdef CHART_JS
  .incbin "page.html"
  element style, "page.css"
  element script, CHART_JS
  element script, "results.js"
  element script, "charts.js"
  element script, "table.js"
  element script, "ratios.js"
  element script, "page.js"
#endif
  .byte 0

  .section .note.GNU-stack, "", %progbits
