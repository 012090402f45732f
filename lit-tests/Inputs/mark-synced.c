/* Preloaded, this dates a file 1970 if it is synced while it still has its temporary name. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int fsync(int descriptor) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) < 0)
    return -1;
  return strstr(path, "/.devmap-") ? futimens(descriptor, (struct timespec[2]){0}) : 0;
}
