#include "tests/sim/driver/work/user_object.h"

#include <stdlib.h>

void user_objects_share(UserObjects *objects, const UserObjects *others) {
    for (size_t i = 0; i < others->count; i++) {
        others->items[i]->references++;
        LIST_PUSH(objects, others->items[i]);
    }
}

void user_objects_drop(UserObjects *objects, Marker launch) {
    for (size_t i = 0; i < objects->count; i++) {
        objects->items[i]->references--;
        LIST_PUSH(&objects->items[i]->launches, launch);
    }
    free(objects->items);
    *objects = (UserObjects){0};
    user_objects_sweep();
}

void user_objects_sweep(void) {
    FOR_EACH_HANDLE(UserObject, object, HANDLE_USER_OBJECT) {
        bool is_due = object->references == 0;
        for (size_t i = 0; is_due && i < object->launches.count; i++) {
            is_due = scheduler_reached(object->launches.items[i]);
        }
        if (is_due) {
            object->destroy(object->data);
            free(object->launches.items);
            handle_free(object);
        }
    }
}
