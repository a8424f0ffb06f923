// A profiler that the user has named in NVTX_INJECTION64_PATH. It only says that it was loaded.
#include <stdio.h>

int InitializeInjectionNvtx2(void *get_export_table) {
    return get_export_table && puts("the other tool is attached") >= 0;
}
