/* Preloaded, this adds 2 ms to each open and stat below $SLOW_FOLDER, as a file server would. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void wait_for(const char *path) {
  const char *folder = getenv("SLOW_FOLDER");
  /* The service opens a file a second time by its descriptor, once it has checked the roots. */
  if (strstr(path, folder) == path || strstr(path, "/proc/self/fd/") == path) usleep(2000);
}

#define SLOW(type, name, parameters, arguments)      \
  type name parameters {                             \
    static type(*real) parameters;                   \
    if (!real) real = dlsym(RTLD_NEXT, #name);       \
    wait_for(path);                                  \
    return real arguments;                           \
  }

SLOW(int, open64, (const char *path, int flags, int mode), (path, flags, mode))
SLOW(int, stat64, (const char *path, void *status), (path, status))
SLOW(int, lstat64, (const char *path, void *status), (path, status))
SLOW(void *, opendir, (const char *path), (path))
