# The least that passes for an enclave's ELF. It cannot run. Being small, it is quick to fuzz.

        .section .note.x86_64-fortanix-unknown-sgx, "", @note
        .long 18, 4, 1
        .asciz "toolchain-version"
        .balign 4
        .long 1

        .text
        .globl sgx_entry
sgx_entry:
        .cfi_startproc
        ud2
        .cfi_endproc

        .section .text_no_sgx, "ax"
        syscall

        .macro variable name, size
        .globl \name
        .size \name, \size
\name:  .zero \size
        .endm

        .data
pointer: .quad pointer
        .irp name, HEAP_BASE, HEAP_SIZE, RELA, RELACOUNT, ENCLAVE_SIZE, CFGDATA_BASE
        variable \name, 8
        .endr
        .irp name, TEXT_BASE, TEXT_SIZE, EH_FRM_OFFSET, EH_FRM_LEN, EH_FRM_HDR_OFFSET, EH_FRM_HDR_LEN
        variable \name, 8
        .endr
        variable DEBUG, 1
