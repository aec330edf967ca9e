# Calls each function that the section "variants" lists, and then exits as a Linux program does.
        .globl  _start
_start: la      s0, __start_variants
        la      s1, __stop_variants
1:      ld      t0, (s0)
        jalr    t0
        addi    s0, s0, 8
        bne     s0, s1, 1b
        li      a0, 0
        li      a7, 93
        ecall
