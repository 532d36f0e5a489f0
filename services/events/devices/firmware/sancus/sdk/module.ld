/* A module in one of four slots, which is given as SLOT. Its key depends on these addresses. */
MEMORY {
    ram : ORIGIN = 0x200 + SLOT * 0xc00, LENGTH = 0xc00
    rom : ORIGIN = 0x5c00 + SLOT * 0x2400, LENGTH = 0x2400
}
ENTRY(sm_entry)
SECTIONS {
    .text : {
        sm_text_start = .;
        KEEP(*(.entry))
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(2);
    } > rom
    .data : {
        sm_initial_start = .;
        *(.data .data.*)
        . = ALIGN(2);
        sm_initial_end = .;
    } > ram AT > rom
    sm_initial_values = LOADADDR(.data);
    sm_text_end = LOADADDR(.data) + SIZEOF(.data);
    .bss : {
        *(.bss .bss.* COMMON)
        . = ALIGN(2);
        sm_stack_bottom = .;
        . += 384;
        sm_stack_top = .;
    } > ram
    PROVIDE(sm_led = 0x1fe);
    sm_data_start = HAS_LED ? 0x1fe : ORIGIN(ram);
}
