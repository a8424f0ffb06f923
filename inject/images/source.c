// Memory of unknown extent is copied by the kernel, which answers EFAULT where a load would raise
// a signal.
#include "inject/images/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static size_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static bool copy_through_pipe(uintptr_t address, char *bytes, size_t size) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return false;
    }
    size_t done = 0;
    while (done < size) {
        // Not write(), whose wrapper in a sanitized program objects to bytes past an allocation.
        long count = syscall(SYS_write, ends[1], address + done, smaller(size - done, PIPE_BUF));
        if (count <= 0 || read(ends[0], bytes + done, (size_t)count) != count) {
            break;
        }
        done += (size_t)count;
    }
    close(ends[0]);
    close(ends[1]);
    return done == size;
}

static bool copy_if_mapped(uintptr_t address, void *bytes, size_t size) {
    struct iovec to = {bytes, size};
    struct iovec from = {(void *)address, size};
    ssize_t count = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    if (count < 0 && errno != EFAULT) { // some containers forbid the call
        return copy_through_pipe(address, bytes, size);
    }
    return count == (ssize_t)size;
}

static bool copy_from_file(int descriptor, uint64_t offset, char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

Source source_at_pointer(uintptr_t address) {
    return (Source){.kind = SOURCE_POINTER, .address = address, .size = UINTPTR_MAX - address};
}

bool source_read(const Source *source, uint64_t offset, void *bytes, size_t size) {
    if (offset > source->size || size > source->size - offset) {
        return false;
    }
    if (size == 0) {
        return true;
    }
    switch (source->kind) {
    case SOURCE_BUFFER:
        memcpy(bytes, (const void *)(source->address + offset), size);
        return true;
    case SOURCE_POINTER:
        return copy_if_mapped(source->address + offset, bytes, size);
    case SOURCE_FILE:
        return copy_from_file(source->descriptor, offset, bytes, size);
    }
    return false;
}

size_t source_piece_size(const Source *source, uint64_t offset) {
    size_t rest_of_page = SOURCE_PIECE_BYTES - (source->address + offset) % SOURCE_PIECE_BYTES;
    return offset < source->size ? smaller(rest_of_page, source->size - offset) : 0;
}
