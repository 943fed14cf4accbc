#include "textflag.h"

TEXT ·floatControl(SB), NOSPLIT, $8-8
	STMXCSR (SP)
	MOVL (SP), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·setFloatControl(SB), NOSPLIT, $8-8
	MOVQ mode+0(FP), AX
	MOVL AX, (SP)
	LDMXCSR (SP)
	RET
