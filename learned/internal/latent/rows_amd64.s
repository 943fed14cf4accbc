#include "textflag.h"

// FIRST points R10 at the first weight, and R11 at the present column of the first row.
#define FIRST \
	MOVQ SI, R10 \
	MOVQ DX, R11

// WEIGHT puts a weight in each lane of Y4, or jumps if it is 0 of either sign.
#define WEIGHT(zero) \
	MOVQ         (R10), AX \
	ADDQ         AX, AX    \
	JZ           zero      \
	VBROADCASTSD (R10), Y4

// NEXT jumps if there is another weight.
#define NEXT(again) \
	ADDQ $8, R10 \
	ADDQ R9, R11 \
	CMPQ R10, BX \
	JB   again

#define ADD(offset, sum) \
	VMULPD offset(R11), Y4, Y5 \
	VADDPD Y5, sum, sum

// ADVANCE moves on by so many columns.
#define ADVANCE(columns) \
	ADDQ $(8*columns), DI \
	ADDQ $(8*columns), DX \
	SUBQ $columns, CX

// func addRowsVector(dst, weights, rows []float64, stride int)
TEXT ·addRowsVector(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ weights_base+24(FP), SI
	MOVQ weights_len+32(FP), BX
	MOVQ rows_base+48(FP), DX
	MOVQ stride+72(FP), R9
	LEAQ (SI)(BX*8), BX
	SHLQ $3, R9

sixteen:
	CMPQ    CX, $16
	JLT     four
	VMOVUPD 0(DI), Y0
	VMOVUPD 32(DI), Y1
	VMOVUPD 64(DI), Y2
	VMOVUPD 96(DI), Y3
	FIRST

row16:
	WEIGHT(next16)
	ADD(0, Y0)
	ADD(32, Y1)
	ADD(64, Y2)
	ADD(96, Y3)

next16:
	NEXT(row16)
	VMOVUPD Y0, 0(DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	ADVANCE(16)
	JMP     sixteen

four:
	CMPQ    CX, $4
	JLT     one
	VMOVUPD (DI), Y0
	FIRST

row4:
	WEIGHT(next4)
	ADD(0, Y0)

next4:
	NEXT(row4)
	VMOVUPD Y0, (DI)
	ADVANCE(4)
	JMP     four

one:
	TESTQ  CX, CX
	JZ     done
	VMOVSD (DI), X0
	FIRST

row1:
	WEIGHT(next1)
	VMULSD (R11), X4, X5
	VADDSD X5, X0, X0

next1:
	NEXT(row1)
	VMOVSD X0, (DI)
	ADVANCE(1)
	JMP    one

done:
	VZEROUPPER
	RET
