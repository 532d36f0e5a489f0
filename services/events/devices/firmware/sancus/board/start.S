// The firmware's start, and its use of Sancus's instructions. Memory starts as zeros.

    .text
    .global start
start:
    mov #0x4200, r1
    call #main

    .global sancus_protect
sancus_protect:
    push r10
    mov r12, r15
    mov @r15+, r11
    mov @r15+, r12
    mov @r15+, r13
    mov @r15+, r14
    mov @r15, r15
    clr r10
    .short 0x1381
    mov r15, r12
    pop r10
    ret

    .global sancus_id
sancus_id:
    mov r12, r15
    .short 0x1386
    mov r15, r12
    ret

// A module goes on at r15, as it does not touch its caller's stack.
    .global sancus_enter
sancus_enter:
    mov r15, r11
    mov #1f, r15
    br r11
1:  ret

    .section .reset, "a"
    .short start
