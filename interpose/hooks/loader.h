/* The dlsym functions behind the one that gpupool exports. */
#pragma once

typedef void *dlsym_function(void *handle, const char *name);

dlsym_function *dlsym_libc(void);

/* The C library's, or that of a library preloaded after this one. */
dlsym_function *dlsym_next(void);

/* dlsym(RTLD_NEXT, name), as seen from this library. */
void *dlsym_after_gpupool(const char *name);
