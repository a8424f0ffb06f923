// Saves the reports that tests produce, for one check against the JSON Schema after them all.
#ifndef FIRSTNAN_TESTS_SCHEMA_KEEP_H
#define FIRSTNAN_TESTS_SCHEMA_KEEP_H

// Does nothing unless it is a *.json that starts as a report does, and `meson test` is collecting
// them.
void keep_for_schema(const char *path);

#endif
