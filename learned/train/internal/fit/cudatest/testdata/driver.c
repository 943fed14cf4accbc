// A stand-in for libcuda, libcublas and libcublasLt. It keeps memory on the host and counts what it is
// asked to do. It runs no kernel and multiplies nothing, so every result is 0.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// The order is that of Counts in cudatest.go.
static struct counts { int64_t to_device, to_host, within, syncs, kernels, captures, replays, modules, buffers; } counts;
// A graph is the copies and kernels that were captured.
static struct graph { int64_t within, kernels; } captured;
static int capturing, refusal;
static const char *jit_log = "";

void stand_in_counts(struct counts *into) { *into = counts; }
void stand_in_refuse_kernels(int code, const char *log) { refusal = code, jit_log = strdup(log); }

#define SUCCEEDS(name) int name(void) { return 0; }
#define GIVES_A_HANDLE(name) int name(uintptr_t *handle) { static uintptr_t last; *handle = ++last; return 0; }
#define LAUNCHES(name) int name(void) { ++*(capturing ? &captured.kernels : &counts.kernels); return 0; }

SUCCEEDS(cuInit) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuEventRecord) SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuMemPoolSetAttribute) SUCCEEDS(cuMemPoolTrimTo)
SUCCEEDS(cublasDestroy_v2) SUCCEEDS(cublasSetStream_v2) SUCCEEDS(cublasSetMathMode) SUCCEEDS(cublasSetWorkspace_v2)
SUCCEEDS(cublasLtDestroy) SUCCEEDS(cublasLtMatmulDescDestroy) SUCCEEDS(cublasLtMatmulDescSetAttribute)
SUCCEEDS(cublasLtMatrixLayoutDestroy) SUCCEEDS(cublasLtMatmulPreferenceDestroy) SUCCEEDS(cublasLtMatmulPreferenceSetAttribute)
GIVES_A_HANDLE(cuDevicePrimaryCtxRetain) GIVES_A_HANDLE(cuCtxGetCurrent) GIVES_A_HANDLE(cuStreamCreate) GIVES_A_HANDLE(cuEventCreate)
GIVES_A_HANDLE(cuModuleGetFunction) GIVES_A_HANDLE(cuDeviceGetDefaultMemPool) GIVES_A_HANDLE(cublasCreate_v2) GIVES_A_HANDLE(cublasLtCreate)
GIVES_A_HANDLE(cublasLtMatmulDescCreate) GIVES_A_HANDLE(cublasLtMatrixLayoutCreate) GIVES_A_HANDLE(cublasLtMatmulPreferenceCreate)
LAUNCHES(cuLaunchKernel) LAUNCHES(cuMemsetD8_v2) LAUNCHES(cuMemsetD8Async)
LAUNCHES(cublasGemmEx) LAUNCHES(cublasGemmStridedBatchedEx) LAUNCHES(cublasLtMatmul)

int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cublasGetVersion_v2(void *handle, int *version) { *version = 120400; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device) { *device = 0; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "stand-in"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = 1u << 31; return 0; }
int cuMemGetInfo_v2(size_t *left, size_t *total) { *left = *total = 1u << 31; return 0; }
int cuGetErrorName(int code, const char **name) { *name = code == 222 ? "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" : "CUDA_ERROR_INVALID_PTX"; return 0; }
int cuGetErrorString(int code, const char **text) { *text = "the stand-in was told to refuse kernels"; return 0; }

int cuDeviceGetAttribute(int *value, int attribute) {
    // Threads a block, shared bytes a block, the warp, multiprocessors, unified addresses, capability 8.0, and memory pools.
    static const int values[] = {[1] = 1024, [8] = 49152, [10] = 32, [16] = 64, [41] = 1, [75] = 8, [115] = 1};
    *value = attribute <= 115 ? values[attribute] : 0;
    return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference, int asked, void *results, int *found) {
    *found = 1;
    return 0;
}

int cuModuleLoadData(uintptr_t *module) { *module = ++counts.modules; return refusal; }

int cuModuleLoadDataEx(uintptr_t *module, void *image, unsigned count, int *options, char **values) {
    strcpy(values[0], jit_log);
    return refusal;
}

// Kernels would have written the memory, so it starts as zeros. No address is used twice, as on a busy
// device, where the backend must notice that an argument has moved.
int cuMemAlloc_v2(uintptr_t *at, size_t bytes) {
    uintptr_t block = (uintptr_t)calloc(1, bytes + 256);
    *at = (block + 255) & ~(uintptr_t)255;
    counts.buffers++;
    return block ? 0 : 2;
}

int cuMemFree_v2(void) { counts.buffers--; return 0; }
int cuMemAllocAsync(uintptr_t *at, size_t bytes) { return cuMemAlloc_v2(at, bytes); }
int cuMemFreeAsync(void) { return cuMemFree_v2(); }
int cuMemHostAlloc(void **at, size_t bytes) { *at = malloc(bytes); return 0; }
int cuMemFreeHost(void *at) { free(at); return 0; }

#define COPIES(name, count) \
    int name##_v2(void *to, void *from, size_t bytes) { memmove(to, from, bytes); count++; counts.syncs++; return 0; } \
    int name##Async_v2(void *to, void *from, size_t bytes) { \
        if (capturing) captured.within++; else memmove(to, from, bytes), count++; \
        return 0; \
    }

COPIES(cuMemcpyHtoD, counts.to_device) COPIES(cuMemcpyDtoH, counts.to_host) COPIES(cuMemcpyDtoD, counts.within)

int cuStreamSynchronize(void) { counts.syncs++; return 0; }
int cuCtxSynchronize(void) { return cuStreamSynchronize(); }
int cuEventSynchronize(void) { return cuStreamSynchronize(); }

static int copy_graph(struct graph **to, const struct graph *from) { *(*to = malloc(sizeof *from)) = *from; return 0; }

int cuStreamBeginCapture_v2(void) { captured = (struct graph){0}, capturing = 1, counts.captures++; return 0; }
int cuStreamEndCapture(void *stream, struct graph **graph) { capturing = 0; return copy_graph(graph, &captured); }
int cuStreamIsCapturing(void *stream, int *status) { *status = capturing; return 0; }
int cuGraphInstantiateWithFlags(struct graph **runnable, struct graph *graph) { return copy_graph(runnable, graph); }
int cuGraphExecUpdate_v2(struct graph *runnable, struct graph *graph) { *runnable = *graph; return 0; }
int cuGraphLaunch(struct graph *graph) { counts.replays++, counts.within += graph->within, counts.kernels += graph->kernels; return 0; }
int cuGraphDestroy(void *graph) { free(graph); return 0; }
int cuGraphExecDestroy(void *graph) { free(graph); return 0; }
