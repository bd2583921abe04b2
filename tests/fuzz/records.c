/* The input as a profile's record. Its header is put right, so that the entries get the tries. */
#include "command/records/diff.h"
#include "report/record/record_file.h"
#include "report/render/html.h"
#include "report/render/pprof.h"
#include "report/render/summary.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void load_as_file(const uint8_t *data, size_t size)
{
    char path[32];
    struct record *record = NULL;
    int file = memfd_create("record", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    assert(write(file, data, size) == (ssize_t)size);
    const char *problem = record_file_load(path, &record);
    assert(problem ? !record : record->length == size);
    free(record);
    close(file);
}

static void render(const struct profile *profile)
{
    struct frame_cache cache = {0};
    struct resolved_profile *resolved = resolved_profile_open(profile, &cache);
    summary_print_heading(profile, log_to_stderr);
    summary_print(resolved, log_to_stderr);
    html_write(stdout, (const struct resolved_profile *[]){resolved, NULL});
    pprof_write(stdout, resolved);
    resolved_profile_close(resolved);
    frame_cache_clear(&cache);
    diff_print(profile, profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_quiet;
    is_quiet = is_quiet || freopen("/dev/null", "w", stdout);
    load_as_file(data, size);
    size -= size % RECORD_ALIGNMENT;
    if (size < sizeof(struct record))
        return 0;
    struct record *record = memcpy(malloc(size), data, size);
    record->length = (uint32_t)size;
    struct profile profile;
    if (!profile_read(record, &profile))
        render(&profile);
    profile_discard(&profile);
    return 0;
}
