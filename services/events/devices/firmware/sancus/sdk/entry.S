// A module's one way in and out, and its use of Sancus's instructions. The caller is hostile.
//
// In: r12 the kind, r13 the length, r14 the time, r15 where to go on. Out: r12 the reply's length.

    .section .entry, "ax"
    .global sm_entry
sm_entry:
    clr r2
    // To go on within the text would be a second way in.
    cmp #sm_text_start, r15
    jlo 1f
    cmp #sm_text_end, r15
    jhs 1f
    // A write to its own text is a violation.
    clr &sm_entry
1:  mov r15, &continuation
    mov r1, &callers_stack
    clr r15
    .short 0x1388
    mov #sm_stack_top, r1
    mov #sm_stack_bottom, r15
    .short 0x1388
    call #sm_call

    // r4 to r10 are the caller's again.
    clr r15
    .short 0x1388
    mov &callers_stack, r1
    mov &continuation, r15
    clr r11
    clr r13
    clr r14
    cmp #-1, r12
    jeq 2f
    clr r2
    br r15
2:  .short 0x1380

.macro crypto name, word
    .global \name
\name:
    push r9
    push r10
    mov r12, r15
    mov @r15+, r9
    mov @r15+, r10
    mov @r15+, r11
    mov @r15+, r12
    mov @r15+, r13
    mov @r15+, r14
    mov @r15, r15
    .short \word
    mov r15, r12
    pop r10
    pop r9
    ret
.endm

    .text
    crypto sancus_wrap, 0x1384
    crypto sancus_unwrap, 0x1385

    .section .bss
    .balign 2
continuation:
    .space 2
callers_stack:
    .space 2
