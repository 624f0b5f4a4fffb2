// A SYNTHETIC Ascend 950 kernel. Its control flow uses the real encodings; the words between are filler,
// the source lines are invented, and it would compute nothing on a device. build.py assembles it.

.macro JUMPI to;  .long 0x40000000 | ((\to - .) / 4 & 0xffff); .endm
.macro JUMPCI to; .long 0x40200000 | ((\to - .) / 4 & 0xffff); .endm
.macro MOVI register, constant; .long 0x07000000 | (\register << 17) | ((\constant) & 0xffff); .endm
.macro MOVK1 register, constant; .long 0x07410000 | (\register << 17) | ((\constant) >> 16 & 0xffff); .endm
.macro MOVK2 register, constant; .long 0x07810000 | (\register << 17) | ((\constant) >> 32 & 0xffff); .endm
.macro SIMT_BRANCH to; .long 0x01260000, \to - . + 4; .endm
.macro FILL count; .rept \count; .long 0x00020001 + ((. - .Lstart) & 0x3c) * 0x1000; .endr; .endm

// A jump or call whose distance is built in register 4.
.macro FAR opcode, to
  MOVI 4, (\to - 1f) / 4
  MOVK1 4, (\to - 1f) / 4
  MOVK2 4, (\to - 1f) / 4
1: .long \opcode | (4 << 12)
.endm

// Read the PC into register 6, add the distance in register 5, and launch.
.macro LAUNCH first, second, from, to
1: .long 0x020c0880
  MOVI 5, (\from - 1b) / 4
  .long 0x41400000, 0x41400000, 0x02ca0202, 0x000a5301
  .long \first | (5 << 16), \second | ((\to - \from) / 4 << 5)
.endm

// The assembler attaches a source line only to an instruction, so this one is spelled as one.
.macro AT file, line; .loc \file \line; .inst 0x41400000; .endm

.cfi_sections .debug_frame
.file 1 "gather.cpp"
.file 2 "copy.h"
.text
.Lstart:

.type clamp_index, @function
clamp_index:
.cfi_startproc
  AT 1, 8
  FILL 2
  JUMPCI .Lin_range
  MOVI 1, 0
.Lin_range:
  .long 0x4061f000                      // RET
.cfi_endproc
.size clamp_index, . - clamp_index
.Lclamp_end:

.globl synthetic_gather_0
.type synthetic_gather_0, @function
synthetic_gather_0:
.cfi_startproc
  AT 1, 30
  MOVI 19, 0x650                        // msdebug takes this for a SIMT call
  FILL 1
  JUMPCI .Ldone
each_row:
  AT 1, 33
  FAR 0x40420000, clamp_index           // CALL
each_tile:
.Lcopy_in:
  AT 1, 19
  FILL 1
.Lcopy:
  AT 2, 57
  MOVI 2, 0x100
  FILL 2
.Lcopy_end:
  AT 1, 36
  JUMPCI each_tile
after_tiles:
  AT 1, 38
  LAUNCH 0x15400000, 0x15e00005, .Lscale, .Lscale_end                  // VF
  JUMPCI .Llast_row
next_row:
  FAR 0x40020000, each_row              // JUMP
.Llast_row:
last_row:
  AT 1, 41
  LAUNCH 0x15200000, 0x15e0001c, scatter_simt_entry, .Lscatter_end     // VF_SIMT
.Ldone:
  AT 1, 42
  .long 0x41600000                      // END
.cfi_endproc
.size synthetic_gather_0, . - synthetic_gather_0
.Lgather_end:

.balignl 8, 0x41400000
.type scatter_simt_entry, @function
scatter_simt_entry:
.cfi_startproc
  .long 0x000e011d, 0x04060000, 0x00000001, 0xfffffff0    // 16 bytes, since bit 0 is set
  .long 0x418e019c, 0x70000000          // msdebug takes this for a scalar BREAK
  SIMT_BRANCH .Lscattered
.Leach_element:
  .long 0x000e021d, 0x04060000, 0x00000001, 0x00000004
  .long 0x418e019c, 0x70000000
  SIMT_BRANCH .Leach_element
.Lscattered:
  .long 0x00ae001c, 0                   // bar.thread_block
  .long 0x06a6001c, 0                   // SIMT_END
.cfi_endproc
.size scatter_simt_entry, . - scatter_simt_entry
.Lscatter_end:

// As in real kernels, the SIMD function has a frame entry and no symbol.
.balignl 256, 0x41400000
.Lscale:
.cfi_startproc
  .long 0x00280008, 0x82180782
  .long 0x40400108                      // msdebug takes this for a scalar call
  .long 0xc0000017                      // SEND
.cfi_endproc
.Lscale_end:

.section .debug_abbrev
.Labbreviations:
  .byte 1, 0x11, 1, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0    // unit: name, lines, range
  .byte 2, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x06, 0, 0                // function: name, range
  .byte 3, 0x2e, 0, 0x03, 0x08, 0x20, 0x0b, 0, 0                            // inline function: name
  .byte 4, 0x1d, 1, 0x31, 0x13, 0x11, 0x01, 0x12, 0x06, 0x58, 0x0b, 0x59, 0x0b, 0, 0    // inlined call
  .byte 0

.macro RANGE from, to; .quad \from; .long \to - \from; .endm

.section .debug_info
.Lunit:
  .long .Lunit_end - .Lunit - 4
  .short 4
  .long .Labbreviations
  .byte 8
  .byte 1; .asciz "gather.cpp"; .long .debug_line; RANGE .Lstart, .Lgather_end
.LCopyIn:
  .byte 3; .asciz "CopyIn"; .byte 1
.LDataCopy:
  .byte 3; .asciz "DataCopy"; .byte 1
  .byte 2; .asciz "clamp_index"; RANGE clamp_index, .Lclamp_end; .byte 0
  .byte 2; .asciz "synthetic_gather_0"; RANGE synthetic_gather_0, .Lgather_end
  .byte 4; .long .LCopyIn - .Lunit; RANGE .Lcopy_in, .Lcopy_end; .byte 1, 35
  .byte 4; .long .LDataCopy - .Lunit; RANGE .Lcopy, .Lcopy_end; .byte 1, 21
  .byte 0, 0, 0, 0
.Lunit_end:
