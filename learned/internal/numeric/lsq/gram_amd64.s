#include "textflag.h"

// ROW adds the products of four rows of one column of a, and those of b in Y9 to Y11.
#define ROW(column, first, second, third) \
	VMOVUPD     (column)(AX*8), Y12 \
	VFMADD231PD Y12, Y9, first      \
	VFMADD231PD Y12, Y10, second    \
	VFMADD231PD Y12, Y11, third

// TOTAL stores the sum of a register's four lanes.
#define TOTAL(whole, half, offset) \
	VEXTRACTF128 $1, whole, X12 \
	VADDPD       X12, half, X12 \
	VHADDPD      X12, X12, X12  \
	VMOVSD       X12, offset(DI)

// func dotsFMA(sums *[9]float64, a, b *[3][]float64, rows int)
TEXT ·dotsFMA(SB), NOSPLIT, $0-32
	MOVQ   sums+0(FP), DI
	MOVQ   a+8(FP), SI
	MOVQ   b+16(FP), DX
	MOVQ   rows+24(FP), CX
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

loop:
	CMPQ    AX, CX
	JGE     done
	VMOVUPD (R11)(AX*8), Y9
	VMOVUPD (R12)(AX*8), Y10
	VMOVUPD (R13)(AX*8), Y11
	ROW(R8, Y0, Y1, Y2)
	ROW(R9, Y3, Y4, Y5)
	ROW(R10, Y6, Y7, Y8)
	ADDQ    $4, AX
	JMP     loop

done:
	TOTAL(Y0, X0, 0)
	TOTAL(Y1, X1, 8)
	TOTAL(Y2, X2, 16)
	TOTAL(Y3, X3, 24)
	TOTAL(Y4, X4, 32)
	TOTAL(Y5, X5, 40)
	TOTAL(Y6, X6, 48)
	TOTAL(Y7, X7, 56)
	TOTAL(Y8, X8, 64)
	VZEROUPPER
	RET
