/* A module. All that is mapped is measured, and is in the file as it is in memory. */
PHDRS {
    text PT_LOAD FILEHDR PHDRS FLAGS(5);
    data PT_LOAD FLAGS(6);
    dynamic PT_DYNAMIC;
}
SECTIONS {
    . = SIZEOF_HEADERS;
    .dynsym : { *(.dynsym) } :text
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .dynamic : { *(.dynamic) } :text :dynamic
    .text 0x1000 : {
        samovar_head = .;
        QUAD(ADDR(.data) + SIZEOF(.data))
        QUAD(ADDR(.relocations))
        QUAD(ADDR(.relocations) + SIZEOF(.relocations))
        QUAD(samovar_call)
        *(.text .text.* .rodata .rodata.*)
    } :text
    .relocations : { *(.rela.dyn) }
    .padding : { BYTE(0) . = ALIGN(0x1000); }
    .data : { BYTE(0) *(.data .data.* .got .got.* .bss .bss.* COMMON) . = ALIGN(0x1000); } :data
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .interp .comment) }
}
