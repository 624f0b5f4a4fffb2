# Call frame instructions that compilers seldom write, for x86-64.
	.text
	.type rare, @function
rare:
	.cfi_startproc
	.cfi_escape 0x2e, 0x10			# GNU_args_size 16
	nop
	.cfi_register rbx, rax
	.cfi_same_value rbp
	.cfi_val_offset r12, -24
	.skip 300, 0x90
	.cfi_remember_state
	.cfi_offset r13, 16
	.cfi_escape 0x2f, 0x0e, 0x02		# GNU_negative_offset_extended r14
	.cfi_escape 0x13, 0x7c			# def_cfa_offset_sf
	.skip 70000, 0x90
	.cfi_restore_state
	.cfi_escape 0x10, 0x03, 0x02, 0x76, 0x78	# expression rbx: breg6 -8
	.cfi_escape 0x16, 0x0f, 0x02, 0x38, 0x1e	# val_expression r15: lit8, mul
	.cfi_escape 0x0f, 0x03, 0x76, 0x70, 0x06	# def_cfa_expression: breg6 -16, deref
	.cfi_undefined rip
	nop
	.cfi_restore rip
	.cfi_def_cfa rsp, 8
	ret
	.cfi_endproc
	.size rare, . - rare
