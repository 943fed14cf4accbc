/* Tells trial.py how much memory a twin needs. */
#include "twin.h"

const long twin_bytes = sizeof(twin_twin);
