#include "textflag.h"

// tail<> is four lanes that are on, and then four that are off.
DATA tail<>+0(SB)/8, $-1
DATA tail<>+8(SB)/8, $-1
DATA tail<>+16(SB)/8, $-1
DATA tail<>+24(SB)/8, $-1
GLOBL tail<>(SB), RODATA|NOPTR, $64

// ROW adds the products of four rows of one column of a, in Y12, and those of b in Y9 to Y11.
#define ROW(first, second, third) \
	VFMADD231PD Y12, Y9, first   \
	VFMADD231PD Y12, Y10, second \
	VFMADD231PD Y12, Y11, third

// TOTALS stores the sums of the lanes of each of four registers.
#define TOTALS(a, b, c, d, offset) \
	VHADDPD    b, a, a          \
	VHADDPD    d, c, c          \
	VPERM2F128 $0x21, c, a, b   \
	VBLENDPD   $12, c, a, a     \
	VADDPD     b, a, a          \
	VMOVUPD    a, offset(DI)

// func dotsFMA(sums *[9]float64, a, b *[3][]float64)
TEXT ·dotsFMA(SB), NOSPLIT, $0-24
	MOVQ   sums+0(FP), DI
	MOVQ   a+8(FP), SI
	MOVQ   b+16(FP), DX
	MOVQ   8(SI), CX
	MOVQ   0(SI), R8
	MOVQ   24(SI), R9
	MOVQ   48(SI), R10
	MOVQ   0(DX), R11
	MOVQ   24(DX), R12
	MOVQ   48(DX), R13
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7
	VXORPD Y8, Y8, Y8
	XORQ   AX, AX
	MOVQ   CX, BX
	ANDQ   $-4, BX
	JZ     rest

loop:
	VMOVUPD (R11)(AX*8), Y9
	VMOVUPD (R12)(AX*8), Y10
	VMOVUPD (R13)(AX*8), Y11
	VMOVUPD (R8)(AX*8), Y12
	ROW(Y0, Y1, Y2)
	VMOVUPD (R9)(AX*8), Y12
	ROW(Y3, Y4, Y5)
	VMOVUPD (R10)(AX*8), Y12
	ROW(Y6, Y7, Y8)
	ADDQ    $4, AX
	CMPQ    AX, BX
	JLT     loop

	// The last one to three rows are read through a mask.
rest:
	CMPQ       AX, CX
	JEQ        done
	SUBQ       CX, BX
	LEAQ       tail<>(SB), SI
	VMOVUPD    32(SI)(BX*8), Y13
	VMASKMOVPD (R11)(AX*8), Y13, Y9
	VMASKMOVPD (R12)(AX*8), Y13, Y10
	VMASKMOVPD (R13)(AX*8), Y13, Y11
	VMASKMOVPD (R8)(AX*8), Y13, Y12
	ROW(Y0, Y1, Y2)
	VMASKMOVPD (R9)(AX*8), Y13, Y12
	ROW(Y3, Y4, Y5)
	VMASKMOVPD (R10)(AX*8), Y13, Y12
	ROW(Y6, Y7, Y8)

done:
	TOTALS(Y0, Y1, Y2, Y3, 0)
	TOTALS(Y4, Y5, Y6, Y7, 32)
	VEXTRACTF128 $1, Y8, X12
	VADDPD       X12, X8, X12
	VHADDPD      X12, X12, X12
	VMOVSD       X12, 64(DI)
	VZEROUPPER
	RET

// FIRST points R10 at the first weight, and R11 at the first column.
#define FIRST \
	MOVQ SI, R10 \
	MOVQ DX, R11

// TAKE puts a weight in each lane of Y4, points R12 at row 0 of its column, and moves on to the next.
#define TAKE \
	VBROADCASTSD (R10), Y4 \
	MOVQ         (R11), R12 \
	ADDQ         R9, R12    \
	ADDQ         $8, R10    \
	ADDQ         $24, R11

// func combineFMA(dst, weights []float64, x [][]float64, from int)
TEXT ·combineFMA(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ weights_base+24(FP), SI
	MOVQ weights_len+32(FP), R8
	LEAQ (SI)(R8*8), R8
	MOVQ x_base+48(FP), DX
	MOVQ from+72(FP), R9
	SHLQ $3, R9
	XORQ AX, AX

sixteen:
	LEAQ    16(AX), BX
	CMPQ    BX, CX
	JGT     four
	VMOVUPD (DI)(AX*8), Y0
	VMOVUPD 32(DI)(AX*8), Y1
	VMOVUPD 64(DI)(AX*8), Y2
	VMOVUPD 96(DI)(AX*8), Y3
	FIRST

sixteenOfAColumn:
	TAKE
	VFMADD231PD (R12)(AX*8), Y4, Y0
	VFMADD231PD 32(R12)(AX*8), Y4, Y1
	VFMADD231PD 64(R12)(AX*8), Y4, Y2
	VFMADD231PD 96(R12)(AX*8), Y4, Y3
	CMPQ        R10, R8
	JNE         sixteenOfAColumn
	VMOVUPD     Y0, (DI)(AX*8)
	VMOVUPD     Y1, 32(DI)(AX*8)
	VMOVUPD     Y2, 64(DI)(AX*8)
	VMOVUPD     Y3, 96(DI)(AX*8)
	MOVQ        BX, AX
	JMP         sixteen

four:
	LEAQ    4(AX), BX
	CMPQ    BX, CX
	JGT     one
	VMOVUPD (DI)(AX*8), Y0
	FIRST

fourOfAColumn:
	TAKE
	VFMADD231PD (R12)(AX*8), Y4, Y0
	CMPQ        R10, R8
	JNE         fourOfAColumn
	VMOVUPD     Y0, (DI)(AX*8)
	MOVQ        BX, AX
	JMP         four

one:
	CMPQ   AX, CX
	JGE    done
	VMOVSD (DI)(AX*8), X0
	FIRST

oneOfAColumn:
	TAKE
	VFMADD231SD (R12)(AX*8), X4, X0
	CMPQ        R10, R8
	JNE         oneOfAColumn
	VMOVSD      X0, (DI)(AX*8)
	INCQ        AX
	JMP         one

done:
	VZEROUPPER
	RET

// func widenAVX(dst []float64, x []float32)
TEXT ·widenAVX(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	XORQ AX, AX

loop:
	CMPQ      AX, CX
	JGE       done
	VCVTPS2PD (SI)(AX*4), Y0
	VMOVUPD   Y0, (DI)(AX*8)
	ADDQ      $4, AX
	JMP       loop

done:
	VZEROUPPER
	RET
