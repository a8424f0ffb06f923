// The queues, the waits that drive them, and the device thread.
#include "tests/sim/driver/work/scheduler.h"

#include "tests/sim/driver/core/settings.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    QUEUE_DEPTH = 1 << 16,
    // Work this many quiet periods old runs even beside a busy host, so that nothing starves.
    OVERDUE_PERIODS = 100
};

typedef LIST(Marker) Markers;

typedef struct Entry {
    Work work;
    Markers after;
    int64_t submitted_at;
    struct Entry *next;
} Entry;

struct Queue {
    Context *context;
    QueueRole role;
    Entry *head, *tail;
    uint64_t submitted, completed;
    bool running;
};

static LIST(Queue *) all_queues;
static LIST(Queue *) busy_queues;
static const Queue *last_run;
static bool device_in_use;
static unsigned waiters, pausers;
static int64_t last_activity;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;

size_t scheduler_random(size_t bound) {
    static uint64_t draws;
    return sim_random(settings.seed, draws++) % bound;
}

Queue *scheduler_new_queue(Context *context, QueueRole role) {
    Queue *queue = sim_alloc(sizeof *queue);
    queue->context = context;
    queue->role = role;
    LIST_PUSH(&all_queues, queue);
    return queue;
}

bool scheduler_reached(Marker marker) {
    return !marker.queue || marker.queue->completed >= marker.count;
}

static Marker end_of(Queue *queue) {
    return (Marker){queue, queue->submitted};
}

static bool can_start(const Queue *queue) {
    const Entry *entry = queue->head;
    if (!entry || queue->running || (entry->work.kind != WORK_HOST && (device_in_use || pausers))) {
        return false;
    }
    for (size_t i = 0; i < entry->after.count; i++) {
        if (!scheduler_reached(entry->after.items[i])) {
            return false;
        }
    }
    return true;
}

static void retire_head(Queue *queue) {
    Entry *entry = queue->head;
    queue->head = entry->next;
    queue->completed++;
    work_free(&entry->work);
    free(entry->after.items);
    free(entry);
    for (size_t i = 0; !queue->head && i < busy_queues.count; i++) {
        if (busy_queues.items[i] == queue) {
            busy_queues.items[i] = busy_queues.items[--busy_queues.count];
        }
    }
}

static void run_head(Queue *queue) {
    // A host function may block, and must then hold up no stream but its own.
    bool on_device = queue->head->work.kind != WORK_HOST;
    last_run = queue;
    queue->running = true;
    device_in_use |= on_device;
    work_run(&queue->head->work, queue->context);
    device_in_use &= !on_device;
    queue->running = false;
    retire_head(queue);
    pthread_cond_broadcast(&progress);
}

// Runs one piece of work that is short of a goal. It tends to stay with one queue for a while,
// since even turns would hardly ever let a stream get far ahead of another.
static bool advance(const Markers *goals) {
    Queue *chosen = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < goals->count; i++) {
        Queue *queue = goals->items[i].queue;
        if (scheduler_reached(goals->items[i]) || !can_start(queue)) {
            continue;
        }
        if (queue == last_run && scheduler_random(2) == 0) {
            chosen = queue;
            break;
        }
        if (scheduler_random(++candidates) == 0) {
            chosen = queue;
        }
    }
    if (chosen) {
        run_head(chosen);
    }
    return chosen != NULL;
}

static bool advance_unasked(int64_t quiet_period) {
    int64_t now = gate_nanoseconds();
    bool quiet = !waiters && now - last_activity >= quiet_period;
    Markers goals = {0};
    for (size_t i = 0; i < busy_queues.count; i++) {
        Queue *queue = busy_queues.items[i];
        if (quiet || now - queue->head->submitted_at >= OVERDUE_PERIODS * quiet_period) {
            LIST_PUSH(&goals, end_of(queue));
        }
    }
    bool advanced = advance(&goals);
    free(goals.items);
    return advanced;
}

static void *device_thread(void *argument UNUSED) {
    int64_t quiet_period = (int64_t)settings.quiet_ms * 1000000;
    struct timespec nap = {quiet_period / 2 / 1000000000, quiet_period / 2 % 1000000000};
    gate_lock();
    while (gate_phase == DRIVER_RUNNING) {
        if (!busy_queues.count) {
            pthread_cond_wait(&work_arrived, &gate_mutex);
        }
        if (gate_phase == DRIVER_RUNNING && !advance_unasked(quiet_period)) {
            gate_unlock();
            nanosleep(&nap, NULL);
            gate_lock();
        }
    }
    gate_unlock();
    return NULL;
}

static void start_device_thread(void) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous); // the program's signals are not for this thread
    pthread_t thread;
    if (pthread_create(&thread, NULL, device_thread, NULL) == 0) {
        pthread_detach(thread);
    } else {
        sim_complain("cannot start the device thread: work will run only when it is waited for");
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static bool raise_goal(Markers *goals, Marker marker) {
    if (scheduler_reached(marker)) {
        return false;
    }
    for (size_t i = 0; i < goals->count; i++) {
        if (goals->items[i].queue == marker.queue) {
            bool further = marker.count > goals->items[i].count;
            goals->items[i].count = further ? marker.count : goals->items[i].count;
            return further;
        }
    }
    LIST_PUSH(goals, marker);
    return true;
}

static bool add_prerequisites(Markers *goals, Marker goal) {
    bool raised = false;
    const Entry *entry = goal.queue->head;
    for (uint64_t count = goal.queue->completed; count < goal.count; count++, entry = entry->next) {
        for (size_t i = 0; i < entry->after.count; i++) {
            raised |= raise_goal(goals, entry->after.items[i]);
        }
    }
    return raised;
}

static bool all_reached(const Markers *goals) {
    for (size_t i = 0; i < goals->count; i++) {
        if (!scheduler_reached(goals->items[i])) {
            return false;
        }
    }
    return true;
}

// Frees the list.
static void wait_for_goals(Markers *goals) {
    for (bool raised = true; raised;) {
        raised = false;
        for (size_t i = 0; i < goals->count; i++) {
            raised |= add_prerequisites(goals, goals->items[i]);
        }
    }
    stats.waits++;
    waiters++;
    while (!all_reached(goals)) {
        if (!advance(goals)) {
            pthread_cond_wait(&progress, &gate_mutex);
        }
    }
    waiters--;
    last_activity = gate_nanoseconds();
    free(goals->items);
}

static void add_implicit_dependencies(Markers *markers, const Queue *queue) {
    for (size_t i = 0; queue->role != QUEUE_INDEPENDENT && i < busy_queues.count; i++) {
        Queue *other = busy_queues.items[i];
        if (other->context == queue->context && other->role != QUEUE_INDEPENDENT &&
            other->role != queue->role) {
            raise_goal(markers, end_of(other));
        }
    }
}

Marker scheduler_submit(Queue *queue, Work work, Marker prerequisite) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_device_thread);

    Entry *entry = sim_alloc(sizeof *entry);
    entry->work = work;
    entry->submitted_at = last_activity = gate_nanoseconds();
    work_count(&entry->work);
    raise_goal(&entry->after, prerequisite);
    add_implicit_dependencies(&entry->after, queue);
    if (queue->head) {
        queue->tail->next = entry;
    } else {
        queue->head = entry;
        LIST_PUSH(&busy_queues, queue);
        pthread_cond_signal(&work_arrived);
    }
    queue->tail = entry;
    Marker done = {queue, ++queue->submitted};
    if (done.count - queue->completed > QUEUE_DEPTH) {
        scheduler_wait((Marker){queue, done.count - QUEUE_DEPTH / 2});
    }
    return done;
}

static Markers goals_of_queue(Queue *queue) {
    Markers goals = {0};
    raise_goal(&goals, end_of(queue));
    if (queue->role == QUEUE_LEGACY) {
        add_implicit_dependencies(&goals, queue);
    }
    return goals;
}

bool scheduler_is_idle(Queue *queue) {
    Markers goals = goals_of_queue(queue);
    free(goals.items);
    return goals.count == 0;
}

void scheduler_wait(Marker marker) {
    Markers goals = {0};
    raise_goal(&goals, marker);
    wait_for_goals(&goals);
}

void scheduler_wait_for_queue(Queue *queue) {
    Markers goals = goals_of_queue(queue);
    wait_for_goals(&goals);
}

void scheduler_wait_for_context(const Context *context) {
    Markers goals = {0};
    for (size_t i = 0; i < busy_queues.count; i++) {
        if (!context || busy_queues.items[i]->context == context) {
            raise_goal(&goals, end_of(busy_queues.items[i]));
        }
    }
    wait_for_goals(&goals);
    scheduler_pause();
}

void scheduler_pause(void) {
    pausers++;
    while (device_in_use) {
        pthread_cond_wait(&progress, &gate_mutex);
    }
    pausers--;
    pthread_cond_broadcast(&progress);
}
