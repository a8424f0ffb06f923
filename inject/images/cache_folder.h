// The cache's folders: where they are, whether they can be trusted, and keeping them small.
// Entries hold code that will run, so only what the user alone can write is trusted.
#ifndef FIRSTNAN_INJECT_IMAGES_CACHE_FOLDER_H
#define FIRSTNAN_INJECT_IMAGES_CACHE_FOLDER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// Starts the name of every file that the cache writes. It removes no others.
#define CACHE_FILE_PREFIX "firstnan-"

enum {
    CACHE_NAME_BYTES = 80
};

// Creates the folder that `setting` means and gives its absolute path, to be freed. NULL when the
// cache is off.
char *cache_folder_prepare(const char *setting);

// A descriptor of one of its subfolders, or -1. None is kept open, since programs close
// descriptors that they do not know.
int cache_folder_open_shard(const char *folder, unsigned shard, bool create);

// Opens a trusted regular file for reading, or gives -1.
int cache_folder_open_file(int shard, const char *name, struct stat *status);

// Removes the oldest files, but never `kept`, until at most `max_bytes` are left.
void cache_folder_trim(int shard, uint64_t max_bytes, const char *kept);

#endif
