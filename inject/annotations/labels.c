// An operator keeps its first call's label. One call site serves every layer and step, so a number
// that differs in a later call becomes '*'. To look at calls 2, 4, 8 and so on is enough for that.
#include "inject/annotations/labels.h"

#include <string.h>

#include "inject/annotations/ranges.h"
#include "inject/recorder/recorder.h"

typedef struct {
    const CallId *id;
    char text[LABEL_BYTES];
} Label;

static bool apply(Report *report, void *data) {
    const Label *label = data;
    Operator *op = &report->operators.items[label->id->operator_index];
    if (op->label) {
        name_generalize(op->label, label->text);
        return true;
    }
    op->label = strdup(label->text);
    return op->label != NULL;
}

void labels_note_call(const CallId *id) {
    if (id->call & (id->call - 1)) {
        return;
    }
    const Ranges *ranges = ranges_open();
    Label label;
    label.id = id;
    ranges_label(ranges, ranges->count, label.text);
    if (label.text[0]) {
        recorder_edit(apply, &label);
    }
}
