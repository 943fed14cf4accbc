/* Calls two FMUs that are linked in as sources, each under its own prefix. */
#include <string.h>

const char *left_fmi2GetVersion(void), *right_fmi2GetVersion(void);

int main(void) { return strcmp(left_fmi2GetVersion(), "2.0") || strcmp(right_fmi2GetVersion(), "2.0"); }
