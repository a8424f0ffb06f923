// The exit statuses that firstnan gives of its own. 125 to 127 mean what they do in `timeout`.
#ifndef FIRSTNAN_TOOL_CLI_STATUS_H
#define FIRSTNAN_TOOL_CLI_STATUS_H

enum {
    STATUS_CLEAN = 0,
    STATUS_BAD = 66,
    STATUS_INCOMPLETE = 67,
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

#endif
