MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 8K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 2K
}
ENTRY(reset)
SECTIONS {
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : { *(.text*) } > FLASH
    .rodata : { *(.rodata*) . = ALIGN(4); } > FLASH
    .ramfunc : { copied_start = .; *(.ramfunc) . = ALIGN(4); } > RAM AT > FLASH
    .data : { *(.data*) . = ALIGN(4); copied_end = .; } > RAM AT > FLASH
    .bss : { zeroed_start = .; *(.bss*) . = ALIGN(4); zeroed_end = .; } > RAM
    .stack (NOLOAD) : { . += 512; stack_top = .; } > RAM
    copied_from = LOADADDR(.ramfunc);
    /DISCARD/ : { *(.ARM.exidx*) }
}
