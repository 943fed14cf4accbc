#include "textflag.h"

// OFFSET is the lesser of some bytes and R13, which is where a panel's last vector begins.
#define OFFSET(bytes, register) \
	MOVQ    $bytes, register \
	CMPQ    register, R13    \
	CMOVQGT R13, register

#define ADD(at, sum) \
	VMULPD at, Y4, Y5 \
	VADDPD Y5, sum, sum

// A panel of 4 to 16 columns is summed in four vectors, which overlap if it has fewer than 16.
//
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
	SHLQ $3, CX

panel:
	// Unless this panel is the last, it leaves at least a vector.
	LEAQ    -32(CX), R13
	CMPQ    CX, $128
	JLE     place
	MOVQ    $96, AX
	SUBQ    $32, R13
	CMPQ    R13, AX
	CMOVQGT AX, R13

place:
	OFFSET(32, R8)
	OFFSET(64, R12)
	VMOVUPD (DI), Y0
	VMOVUPD (DI)(R8*1), Y1
	VMOVUPD (DI)(R12*1), Y2
	VMOVUPD (DI)(R13*1), Y3
	MOVQ    SI, R10
	MOVQ    DX, R11

row:
	// A weight of 0, of either sign, is skipped.
	MOVQ         (R10), AX
	ADDQ         AX, AX
	JZ           next
	VBROADCASTSD (R10), Y4
	ADD((R11), Y0)
	ADD((R11)(R8*1), Y1)
	ADD((R11)(R12*1), Y2)
	ADD((R11)(R13*1), Y3)

next:
	ADDQ $8, R10
	ADDQ R9, R11
	CMPQ R10, BX
	JB   row

	VMOVUPD Y0, (DI)
	VMOVUPD Y1, (DI)(R8*1)
	VMOVUPD Y2, (DI)(R12*1)
	VMOVUPD Y3, (DI)(R13*1)
	ADDQ    $32, R13
	ADDQ    R13, DI
	ADDQ    R13, DX
	SUBQ    R13, CX
	JGT     panel
	VZEROUPPER
	RET

#define ADD_BOTH(weight, left, right) \
	VBROADCASTSD weight, Y10    \
	VMULPD       Y8, Y10, Y11   \
	VADDPD       Y11, left, left \
	VMULPD       Y9, Y10, Y11   \
	VADDPD       Y11, right, right

// EACH_ROW moves the sums of the four rows from or to dst.
#define EACH_ROW(move) \
	MOVQ DI, AX  \
	move(Y0, Y1) \
	move(Y2, Y3) \
	move(Y4, Y5) \
	move(Y6, Y7)

#define LOAD(left, right) \
	VMOVUPD (AX), left         \
	VMOVUPD (AX)(R13*1), right \
	ADDQ    R9, AX

#define STORE(left, right) \
	VMOVUPD left, (AX)         \
	VMOVUPD right, (AX)(R13*1) \
	ADDQ    R9, AX

// A panel of 4 to 8 columns is summed in two vectors a row, which overlap if it has fewer than 8.
//
// func addBlockVector(dst, weights, rows []float64, columns, depth, pitch, stride int)
TEXT ·addBlockVector(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ weights_base+24(FP), SI
	MOVQ rows_base+48(FP), DX
	MOVQ columns+72(FP), CX
	MOVQ depth+80(FP), BX
	MOVQ pitch+88(FP), R8
	MOVQ stride+96(FP), R9
	LEAQ (SI)(BX*8), BX
	SHLQ $3, CX
	SHLQ $3, R8
	SHLQ $3, R9
	LEAQ (R8)(R8*2), R12

panel:
	LEAQ    -32(CX), R13
	CMPQ    CX, $64
	JLE     place
	MOVQ    $32, AX
	SUBQ    $32, R13
	CMPQ    R13, AX
	CMOVQGT AX, R13

place:
	EACH_ROW(LOAD)
	MOVQ SI, R10
	MOVQ DX, R11

row:
	MOVQ    (R10), AX
	ORQ     (R10)(R8*1), AX
	ORQ     (R10)(R8*2), AX
	ORQ     (R10)(R12*1), AX
	ADDQ    AX, AX
	JZ      next
	VMOVUPD (R11), Y8
	VMOVUPD (R11)(R13*1), Y9
	ADD_BOTH((R10), Y0, Y1)
	ADD_BOTH((R10)(R8*1), Y2, Y3)
	ADD_BOTH((R10)(R8*2), Y4, Y5)
	ADD_BOTH((R10)(R12*1), Y6, Y7)

next:
	ADDQ $8, R10
	ADDQ R9, R11
	CMPQ R10, BX
	JB   row

	EACH_ROW(STORE)
	ADDQ $32, R13
	ADDQ R13, DI
	ADDQ R13, DX
	SUBQ R13, CX
	JGT  panel
	VZEROUPPER
	RET
