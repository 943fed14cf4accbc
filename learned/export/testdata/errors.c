/* Links two exported oscillators, and checks that each bad call fails and changes nothing. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "2 ticks.h"
#include "smooth.h"

int main(void)
{
    static smooth_twin twin, creeping;
    static model_2_ticks_twin ticks;
    const double row[] = {11, 0, 0}, bad_row[] = {11, NAN, 0}, huge[] = {3e38, 3e38}, none = 0, infinite = INFINITY;
    const double bad_history[] = {9, 0, 0, 9, NAN, 0};
    double before[SMOOTH_STATE], after[SMOOTH_STATE];

    assert(smooth_step(&twin, 0.01, &none) == SMOOTH_NOT_STARTED);
    assert(smooth_output(&twin, after) == SMOOTH_NOT_STARTED);
    assert(smooth_get_state(&twin, after) == SMOOTH_NOT_STARTED);
    assert(isinf(smooth_distance(&twin)));

    assert(smooth_reset(&twin, row) == SMOOTH_OK);
    smooth_get_state(&twin, before);
    assert(smooth_reset(&twin, bad_row) == SMOOTH_BAD_VALUE);
    assert(smooth_follow(&twin, row, 0) == SMOOTH_BAD_VALUE);
    assert(smooth_follow(&twin, NULL, 1) == SMOOTH_BAD_VALUE);
    assert(smooth_follow(&twin, bad_history, 2) == SMOOTH_BAD_VALUE);
    assert(smooth_set_state(&twin, bad_row) == SMOOTH_BAD_VALUE);
    assert(smooth_step(&twin, 0.01, &infinite) == SMOOTH_BAD_VALUE);
    assert(smooth_step(&twin, 0.01, NULL) == SMOOTH_BAD_VALUE);
    assert(smooth_step(&twin, 0, &none) == SMOOTH_BAD_DT);
    assert(smooth_step(&twin, NAN, &none) == SMOOTH_BAD_DT);
    assert(smooth_step(&twin, 1e9, &none) == SMOOTH_BAD_DT);
    smooth_get_state(&twin, after);
    assert(memcmp(before, after, sizeof before) == 0);

    /* A hundred thousand very short steps go as far as one long one. */
    smooth_set_state(&creeping, before);
    for (int i = 0; i < 100000; i++) {
        assert(smooth_step(&creeping, 1e-7, &none) == SMOOTH_OK);
    }
    assert(smooth_step(&twin, 0.01, &none) == SMOOTH_OK);
    smooth_get_state(&creeping, before);
    smooth_get_state(&twin, after);
    assert(fabs(before[0] - after[0]) < 1e-5 && fabs(before[1] - after[1]) < 1e-5);

    assert(smooth_set_state(&twin, huge) == SMOOTH_OK);
    assert(smooth_step(&twin, 0.25, &none) == SMOOTH_DIVERGED);
    smooth_get_state(&twin, after);
    assert(memcmp(huge, after, sizeof huge) == 0);

    assert(model_2_ticks_reset(&ticks, row) == MODEL_2_TICKS_OK);
    assert(model_2_ticks_step(&ticks, 1.5 * MODEL_2_TICKS_MAX_DT, NULL) == MODEL_2_TICKS_BAD_DT);
    assert(model_2_ticks_step(&ticks, 2 * MODEL_2_TICKS_MAX_DT, NULL) == MODEL_2_TICKS_OK);
    return 0;
}
