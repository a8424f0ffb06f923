// What the network learns. Each class has a random pattern of signs, and an example is that
// pattern or its negative, under noise. A class's mean is zero, so no linear model can learn it.
#ifndef EXAMPLE_TASK_H
#define EXAMPLE_TASK_H

enum {
    FEATURES = 32,
    CLASSES = 8
};

typedef struct {
    float patterns[CLASSES][FEATURES];
} Task;

// Both draw from the C library's rand48 generator.
Task task_create(void);
int task_example(const Task *task, float features[FEATURES]); // returns the class

#endif
