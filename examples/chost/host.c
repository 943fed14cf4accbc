/* A C host for a model of a table. It starts a twin from the values on its command line, holds the
   last inputs, and prints the time and the outputs for 100 intervals.

       doppel export rig.doppel --to c -o twin.c
       cc -O3 -march=native -I . host.c twin.c -lm -o host
       ./host 0.5 0
*/
#include <stdio.h>
#include <stdlib.h>

#include "twin.h"

enum { ROW = TWIN_OUTPUTS + TWIN_INPUTS, STEPS = 100 };

static void check(twin_status status)
{
    if (status != TWIN_OK) {
        fprintf(stderr, "host: %s\n", twin_message(status));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    static twin_twin twin;
    double history[TWIN_HISTORY * ROW], outputs[TWIN_OUTPUTS];
    const double *input = history + TWIN_HISTORY * ROW - TWIN_INPUTS;

    if (argc != 1 + TWIN_HISTORY * ROW) {
        fprintf(stderr, "host: give %d row(s) of %d outputs and %d inputs\n", TWIN_HISTORY, TWIN_OUTPUTS, TWIN_INPUTS);
        return EXIT_FAILURE;
    }
    for (int i = 1; i < argc; i++) {
        char *end;
        history[i - 1] = strtod(argv[i], &end);
        if (end == argv[i] || *end) {
            fprintf(stderr, "host: %s is not a number\n", argv[i]);
            return EXIT_FAILURE;
        }
    }

    check(twin_reset(&twin, history));
    for (int step = 0; step <= STEPS; step++) {
        if (step > 0) {
            check(twin_step(&twin, TWIN_INTERVAL, input));
        }
        check(twin_output(&twin, outputs));
        printf("%g", step * TWIN_INTERVAL);
        for (int i = 0; i < TWIN_OUTPUTS; i++) {
            printf(",%.8g", outputs[i]);
        }
        printf("\n");
    }
    if (twin_distance(&twin) > 1) {
        fprintf(stderr, "host: the twin has left what it was trained on\n");
    }
    return EXIT_SUCCESS;
}
