/* The dlsym that gpupool exports, and those behind it. */
#pragma once

typedef void *dlsym_function(void *handle, const char *name);

/* The exported dlsym, under the name that dlsym_entry.S has for it inside this library. */
dlsym_function dlsym_hook __asm__("dlsym_current");

dlsym_function *dlsym_libc(void);

/* The C library's, or that of a library preloaded after this one. */
dlsym_function *dlsym_next(void);

/* dlsym(RTLD_NEXT, name), as seen from this library. */
void *dlsym_after_gpupool(const char *name);
