/* 16 KiB of RAM and 41 KiB for programs, as on Sancus's boards. The modules have most of both. */
MEMORY {
    ram : ORIGIN = 0x3800, LENGTH = 0x800
    rom : ORIGIN = 0xec00, LENGTH = 0x13fe
    vectors : ORIGIN = 0xfffe, LENGTH = 2
}
ENTRY(start)
SECTIONS {
    .bss : { *(.bss .bss.* COMMON) } > ram
    .data : { *(.data .data.*) } > ram
    .text : { *(.text .text.* .rodata .rodata.*) } > rom
    .reset : { KEEP(*(.reset)) } > vectors
}
