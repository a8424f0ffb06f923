// A kernel that stores no floats is no op, but it may still move floats as integers.
#include "inject/observe/observe.h"

#include <string.h>

static bool may_write_through(const Kernel *kernel, const Param *param) {
    return kernel->unknown || param->type.writable || param->type.kind == PARAM_VALUE;
}

// A struct or an integer may hold pointers too.
void observe_opaque_launch(const Kernel *kernel, Arguments arguments) {
    size_t site = 0;
    for (size_t i = 0; i < kernel->params.count; i++) {
        const Param *param = &kernel->params.items[i];
        const char *bytes =
            may_write_through(kernel, param) ? kernel_argument(kernel, arguments, i) : NULL;
        for (size_t at = 0; bytes && at + sizeof(uint64_t) <= param->size; at += sizeof(uint64_t)) {
            uint64_t address;
            memcpy(&address, bytes + at, sizeof address);
            Allocation allocation;
            if (allocations_find(address, &allocation)) {
                site = site ? site : journal_add_site(kernel->name, &(CallStack){0});
                pending_add_transfer((Transfer){
                    .kind = TRANSFER_OPAQUE, .to = {address, allocation.extent.end}, .site = site});
            }
        }
    }
}
