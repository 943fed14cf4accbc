#include "textflag.h"

TEXT ·floatControl(SB), NOSPLIT, $0-8
	MRS FPCR, R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·setFloatControl(SB), NOSPLIT, $0-8
	MOVD mode+0(FP), R0
	MSR R0, FPCR
	RET
