// A kernel that stores no floats is not an op, but it may still move floats under another type. So
// the tracker is told where it may write, and where it may have taken the data from. Its PTX says
// that if it was read, and its signature otherwise. The device does no work for this.
#ifndef FIRSTNAN_INJECT_CHECK_MOVES_H
#define FIRSTNAN_INJECT_CHECK_MOVES_H

#include "inject/check/choice.h"

typedef void TransferSink(Transfer transfer, void *context);

// Call this after choice_prepare, if the launch has no float outputs. If it is unchecked, call
// this after that has been reported.
void moves_list(const KernelCheck *chosen, TransferSink *sink, void *context);

#endif
