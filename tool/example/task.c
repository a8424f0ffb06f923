// Generates the training data.
#include "tool/example/task.h"

#include <stdlib.h>

static const double noise = 1.5;

static float random_sign(void) {
    return drand48() < 0.5 ? -1.0f : 1.0f;
}

Task task_create(void) {
    Task task;
    for (int label = 0; label < CLASSES; label++) {
        for (int i = 0; i < FEATURES; i++) {
            task.patterns[label][i] = random_sign();
        }
    }
    return task;
}

int task_example(const Task *task, float features[FEATURES]) {
    int label = (int)(drand48() * CLASSES);
    float sign = random_sign();
    for (int i = 0; i < FEATURES; i++) {
        features[i] = sign * task->patterns[label][i] + (float)(noise * (2 * drand48() - 1));
    }
    return label;
}
