/* Reads a number of rows and that history, or for frames a state, and then each step's dt and inputs. It prints the state
   after each step, and a table's outputs. */
#include <stdio.h>

#include "twin.h"

static twin_twin twin;
static double values[TWIN_STATE + 20 * (TWIN_OUTPUTS + TWIN_INPUTS)];

static int take(int n) {
    for (int i = 0; i < n; i++)
        if (scanf("%lf", &values[i]) != 1) return 0;
    return 1;
}

static void show(int n) {
    for (int i = 0; i < n; i++) printf("%.17g\n", values[i]);
}

int main(void) {
#ifdef TWIN_FRAME_WIDTH
    if (!take(TWIN_STATE) || twin_set_state(&twin, values)) return 1;
#else
    const int rows = take(1) ? (int)values[0] : 0;
    if (!take(rows * (TWIN_OUTPUTS + TWIN_INPUTS))) return 1;
    if (rows == TWIN_HISTORY ? twin_reset(&twin, values) : twin_follow(&twin, values, rows)) return 1;
#endif
    while (take(1 + TWIN_INPUTS)) {
        if (twin_step(&twin, values[0], values + 1) || twin_get_state(&twin, values)) return 2;
        show(TWIN_STATE);
#ifndef TWIN_FRAME_WIDTH
        if (twin_output(&twin, values)) return 3;
        show(TWIN_OUTPUTS);
#endif
    }
    return 0;
}
