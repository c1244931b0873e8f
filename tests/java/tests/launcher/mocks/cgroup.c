/* For LD_PRELOAD: the process's lists of control groups and mounts come from the folder $MOCK_PROCESS. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);

    char mock[PATH_MAX];
    if (strcmp(path, "/proc/self/cgroup") == 0 || strcmp(path, "/proc/self/mountinfo") == 0) {
        snprintf(mock, sizeof mock, "%s%s", getenv("MOCK_PROCESS"), strrchr(path, '/'));
        path = mock;
    }
    return openat64(AT_FDCWD, path, flags, mode);
}
