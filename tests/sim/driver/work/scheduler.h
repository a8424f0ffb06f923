// Decides when work runs: as late as it may, and in a seeded choice of the legal orders.
//
// A thread that waits runs the work that it waits for, and no other. The rest is left to a device
// thread, which starts once the host has gone quiet. Device work runs one piece at a time.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_SCHEDULER_H
#define FIRSTNAN_SIM_DRIVER_WORK_SCHEDULER_H

#include "tests/sim/driver/work/work.h"

typedef enum {
    QUEUE_LEGACY,
    QUEUE_BLOCKING, // takes turns with its context's legacy queue
    QUEUE_INDEPENDENT
} QueueRole;

// The work of one stream. It outlasts the stream, as that work and markers may.
typedef struct Queue Queue;

// The point at which a queue has done `count` pieces of work. A zeroed marker is always reached.
typedef struct {
    Queue *queue;
    uint64_t count;
} Marker;

Queue *scheduler_new_queue(Context *context, QueueRole role);

// Takes over the work, which will run after `prerequisite` too. Gives the point at which it is
// done.
Marker scheduler_submit(Queue *queue, Work work, Marker prerequisite);

bool scheduler_reached(Marker marker);
bool scheduler_is_idle(Queue *queue);

// These drop the driver's lock, so handles looked up before them may be gone afterwards.
void scheduler_wait(Marker marker);
void scheduler_wait_for_queue(Queue *queue);
// NULL waits for every context. No device work is running when it returns.
void scheduler_wait_for_context(const Context *context);
// Waits only for the device work that is running now. No more starts until the lock is dropped.
void scheduler_pause(void);

// A seeded number below `bound`.
size_t scheduler_random(size_t bound);

#endif
