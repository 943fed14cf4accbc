/* Loads the DLL of a driven oscillator's FMU as a Windows host does, given its path and GUID, and
   prints x and v after one second. */
#include <stdio.h>
#include <windows.h>

#define CALL(result, name, parameters) ((result(*) parameters)(void (*)(void))GetProcAddress(library, #name))

int main(int argc, char **argv)
{
    const unsigned outputs[] = {0, 1}, settings[] = {2, 3, 4};
    double values[] = {11, 0, 2};
    HMODULE library = argc == 3 ? LoadLibraryA(argv[1]) : NULL;
    void *unit = library ? CALL(void *, fmi2Instantiate, (const char *, int, const char *, const char *, void *, int, int))("a", 1, argv[2], "", NULL, 0, 0) : NULL;
    if (!unit || CALL(int, fmi2SetReal, (void *, const unsigned *, size_t, const double *))(unit, settings, 3, values) ||
        CALL(int, fmi2ExitInitializationMode, (void *))(unit) || CALL(int, fmi2DoStep, (void *, double, double, int))(unit, 0, 1, 1) ||
        CALL(int, fmi2GetReal, (void *, const unsigned *, size_t, double *))(unit, outputs, 2, values)) {
        return 1;
    }
    printf("[%.9g, %.9g]", values[0], values[1]);
    return 0;
}
