/* Times ONNX Runtime and the C export for the Go program beside it. Its arguments are pairs of a
   graph's file and a batch size. It prints ONNX Runtime's version. Then, for each line "JOB N", it
   runs graph JOB, or for -1 the C export's step, once and N more times, and prints the seconds that
   each of those took.

   ONNX Runtime gets its best conditions: every graph optimisation, a fixed batch size, and inputs
   and outputs that are allocated and bound beforehand. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <onnxruntime_c_api.h>

#include "twin.h"

enum { C_STEP = -1, MOST_GRAPHS = 4 };

static const OrtApi *ort;

static void fail(const char *reason)
{
    fprintf(stderr, "rivals: %s\n", reason);
    exit(EXIT_FAILURE);
}

static void check(OrtStatus *status)
{
    if (status) {
        fail(ort->GetErrorMessage(status));
    }
}

#ifdef ONLY_AVX2
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ONNX Runtime has no setting for its instructions: it asks the processor. So Linux is told to trap
   CPUID in this process, and this answers as the processor does, less AVX-512. */
static void answer_cpuid(int number, siginfo_t *info, void *context)
{
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *instruction = (const unsigned char *)r[REG_RIP];
    unsigned leaf = r[REG_RAX], subleaf = r[REG_RCX], a, b, c, d;
    if (info->si_code != SI_KERNEL || instruction[0] != 0x0f || instruction[1] != 0xa2) {
        signal(number, SIG_DFL);
        return;
    }
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0) {
        b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
    }
    r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d, r[REG_RIP] += 2;
}

static void limit_instructions(void)
{
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) || syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        fail("-avx2 needs a processor and a Linux that list cpuid_fault in /proc/cpuinfo");
    }
}
#else
static void limit_instructions(void) {}
#endif

/* Fills n floats from a file, which it reads again as often as it takes. */
static void fill(float *values, size_t n, const char *path)
{
    FILE *file = fopen(path, "rb");
    for (size_t done = 0, got; done < n; done += got) {
        if (!file || !(got = fread(values + done, sizeof *values, n - done, file))) {
            fail("cannot read an input");
        }
        rewind(file);
    }
    fclose(file);
}

/* Makes an input, filled from the file at path, or with no path an output of batch rows. */
static OrtValue *new_tensor(OrtAllocator *allocator, OrtTypeInfo *type, const char *path, int64_t batch)
{
    const OrtTensorTypeAndShapeInfo *info;
    int64_t shape[8];
    size_t rank, count;
    OrtValue *tensor;
    void *data;
    check(ort->CastTypeInfoToTensorInfo(type, &info));
    check(ort->GetDimensionsCount(info, &rank));
    check(ort->GetDimensions(info, shape, rank));
    check(ort->GetTensorShapeElementCount(info, &count));
    check(ort->CreateTensorAsOrtValue(allocator, shape, rank, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &tensor));
    check(ort->GetTensorMutableData(tensor, &data));
    if (path) {
        fill(data, count, path);
    } else if (shape[0] != batch) {
        fail("the graph takes no batch");
    }
    return tensor;
}

typedef struct {
    OrtSession *session;
    OrtIoBinding *binding;
} Graph;

static Graph load(OrtEnv *env, const char *path, int64_t batch)
{
    Graph g;
    OrtSessionOptions *options;
    OrtAllocator *allocator;
    OrtTypeInfo *type;
    size_t inputs;
    char *name;
    check(ort->CreateSessionOptions(&options));
    check(ort->SetIntraOpNumThreads(options, 1));
    check(ort->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
    check(ort->AddFreeDimensionOverrideByName(options, "batch", batch));
    check(ort->CreateSession(env, path, options, &g.session));
    check(ort->CreateIoBinding(g.session, &g.binding));
    check(ort->GetAllocatorWithDefaultOptions(&allocator));

    check(ort->SessionGetInputCount(g.session, &inputs));
    for (size_t i = 0; i < inputs; i++) {
        check(ort->SessionGetInputName(g.session, i, allocator, &name));
        check(ort->SessionGetInputTypeInfo(g.session, i, &type));
        check(ort->BindInput(g.binding, name, new_tensor(allocator, type, name, batch)));
    }
    check(ort->SessionGetOutputName(g.session, 0, allocator, &name));
    check(ort->SessionGetOutputTypeInfo(g.session, 0, &type));
    check(ort->BindOutput(g.binding, name, new_tensor(allocator, type, NULL, batch)));
    return g;
}

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

#ifdef WITH_C
static twin_twin twin;
static double dt, state[TWIN_STATE], input[TWIN_INPUTS + 1];

static void fill_wide(double *values, size_t n, const char *path)
{
    float narrow[TWIN_STATE + TWIN_INPUTS];
    fill(narrow, n, path);
    for (size_t i = 0; i < n; i++) {
        values[i] = narrow[i];
    }
}

static void restart_c(void)
{
    fill_wide(&dt, 1, "dt");
    fill_wide(state, TWIN_STATE, "state");
    fill_wide(input, TWIN_INPUTS, "input");
    twin_set_state(&twin, state);
}

static int step_c(void) { return twin_step(&twin, dt, input) == TWIN_OK; }
#else
static void restart_c(void) {}
static int step_c(void) { return 0; }
#endif

int main(int argc, char **argv)
{
    Graph graphs[MOST_GRAPHS];
    OrtEnv *env;
    int job, n;

    limit_instructions();
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &env));
    for (int i = 0; i < argc / 2 && i < MOST_GRAPHS; i++) {
        graphs[i] = load(env, argv[2 * i + 1], atoi(argv[2 * i + 2]));
    }

    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%s\n", OrtGetApiBase()->GetVersionString());
    while (scanf("%d %d", &job, &n) == 2) {
        double start = 0;
        restart_c();
        for (int i = -1; i < n; i++) {
            if (i == 0) {
                start = now();
            }
            if (job != C_STEP) {
                check(ort->RunWithBinding(graphs[job].session, NULL, graphs[job].binding));
            } else if (!step_c()) {
                fail("the C export's step failed");
            }
        }
        printf("%g\n", (now() - start) / n);
    }
    return EXIT_SUCCESS;
}
