#include "inject/check/scan_inputs.h"

#include "inject/program/allocations.h"
#include "inject/ranges.h"

// A library may be given a wild pointer that it has no need to read.
static bool is_readable(const Tensor *input, CUdevice device) {
    Extent extent = tensor_extent(input);
    unsigned alignment = scalar_bytes(input->format, input->integer);
    if (input->indirect) {
        extent = (Extent){input->address, input->address + input->batches * sizeof(uint64_t)};
        alignment = sizeof(uint64_t);
    }
    Allocation allocation;
    return input->address % alignment == 0 && allocations_find(extent.begin, &allocation) &&
           extent.end <= allocation.extent.end && (allocation.devices & device_bit(device));
}

// An inferred region may run on over inputs that its kernel leaves alone.
static bool is_overwritten(const Op *op, const Tensor *input) {
    bool found = false;
    for (const Tensor *output = op->outputs; output < op->outputs + op->output_count; output++) {
        found |= op->method == METHOD_INFERRED ? output->address == input->address
                                               : tensors_overlap(output, input);
    }
    return found;
}

void scan_plan_inputs(ScanPlan *plan, Op *op, CUdevice device) {
    ScanLaunch *launch = &plan->launch;
    op->looked_inputs = 0;
    for (size_t i = 0; i < op->input_count && launch->input_count < SCAN_MAX_INPUTS; i++) {
        Tensor input = op->inputs[i];
        input.rows = input.own_rows ? input.own_rows : input.rows;
        input.batches = input.batch_stride == 0 && !input.indirect ? 1 : input.batches;
        if (!is_overwritten(op, &input) && is_readable(&input, device)) {
            scan_plan_add_input(plan, &input);
            op->looked_inputs |= 1U << i;
        }
    }
}
