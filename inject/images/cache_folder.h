// The cache's folders: where they are, whether they can be trusted, and keeping them small.
// Entries hold code that will run, so only what the user alone can write is trusted.
#ifndef FIRSTNAN_INJECT_IMAGES_CACHE_FOLDER_H
#define FIRSTNAN_INJECT_IMAGES_CACHE_FOLDER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// Every file that the cache writes starts with this, and the cache removes no other files.
#define CACHE_FILE_PREFIX "firstnan-"

enum {
    CACHE_NAME_BYTES = 80
};

// Creates the folder that `setting` means, and returns its absolute path, which the caller frees.
// Returns NULL if the cache is off.
char *cache_folder_prepare(const char *setting);

// Returns a descriptor of one subfolder, or -1. The cache keeps none open, since programs close
// descriptors that they do not know.
int cache_folder_open_shard(const char *folder, unsigned shard, bool create);

// Opens a trusted regular file for reading, or gives -1.
int cache_folder_open_file(int shard, const char *name, struct stat *status);

// Removes the oldest files, but never `kept`, until at most `max_bytes` are left.
void cache_folder_trim(int shard, uint64_t max_bytes, const char *kept);

#endif
