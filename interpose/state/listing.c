#include "interpose/state/listing.h"

#include "base/child_reset.h"
#include "base/timeouts.h"
#include "pool/kind.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Which entries a listing finds follows from the folder and from the user. */
struct version {
    uint64_t device, inode, changed_at, user;
};

static struct {
    atomic_bool is_unwanted;
    atomic_bool is_taken; /* by the one thread that may use the rest */
    struct attachment *attachments;
    _Atomic size_t count;
    bool is_complete;
    struct version version;
    uint64_t made_at;
    size_t free_bytes[DEVICE_LIMIT]; /* the driver's figure before the owners were last checked */
} listing;
RESET_IN_CHILD(listing);

static bool take(void)
{
    return !atomic_exchange(&listing.is_taken, true);
}

static void clear(void)
{
    for (size_t i = 0; i < listing.count; i++)
        registry_detach(&listing.attachments[i]);
    free(listing.attachments);
    listing.attachments = NULL;
    listing.count = 0;
    listing.is_complete = false;
}

/* A thread that could not take the listing to drop it has left that to the one that had it. */
static void put_back(void)
{
    do {
        if (listing.is_unwanted && atomic_exchange(&listing.is_unwanted, false))
            clear();
        listing.is_taken = false;
    } while (listing.is_unwanted && take());
}

static bool read_version(struct version *version)
{
    struct stat status;
    if (stat(REGISTRY_FOLDER, &status) != 0)
        return false;
    *version = (struct version){.device = status.st_dev,
                                .inode = status.st_ino,
                                .changed_at = nanoseconds_of(status.st_ctim),
                                .user = geteuid()};
    return true;
}

/* A second change within one tick of the file system's clock would leave the version as it is. */
static bool shows_next_change(const struct version *version, uint64_t now)
{
    bool has_whole_seconds = version->changed_at % SECOND == 0;
    return version->changed_at + (has_whole_seconds ? SECOND : 0) < now;
}

/* A fork may come in the middle of a change to the list, so the kernel keeps it from the child. */
static bool keep(const struct attachment *attachment)
{
    if (madvise(attachment->entry, sizeof *attachment->entry, MADV_DONTFORK) != 0)
        return false;
    struct attachment *longer =
        reallocarray(listing.attachments, listing.count + 1, sizeof *longer);
    if (!longer)
        return false;
    longer[listing.count] = *attachment;
    listing.attachments = longer;
    listing.count++;
    return true;
}

static void visit_and_keep(const struct attachment *attachment, void *data)
{
    const struct visitor *visitor = data;
    visitor->visit(attachment, visitor->data);
    if (!keep(attachment)) {
        registry_detach(attachment);
        listing.is_complete = false;
    }
}

static void renew(struct version version, uint64_t now, const char *own, struct visitor visitor)
{
    clear();
    listing.version = version;
    listing.made_at = now;
    /* Another GPU's figure may date from before these owners had any memory there. */
    memset(listing.free_bytes, 0xff, sizeof listing.free_bytes);
    listing.is_complete = shows_next_change(&version, now);
    if (!registry_attach_each(own, (struct visitor){.visit = visit_and_keep, .data = &visitor}))
        listing.is_complete = false;
}

static bool owners_live(void)
{
    for (size_t i = 0; i < listing.count; i++)
        if (!registry_owner_lives(&listing.attachments[i]))
            return false;
    return true;
}

/*
 * A killed owner leaves the folder as it is. Its cache would count twice only once the driver has
 * taken the memory back, which moves the driver's figure.
 */
static bool is_current(const struct version *version, uint64_t now, bool has_figure_moved)
{
    return listing.is_complete && memcmp(version, &listing.version, sizeof *version) == 0 &&
           now - listing.made_at < LISTING_LIFETIME && (!has_figure_moved || owners_live());
}

/* The process may have published its own entry while the listing was being made. */
static void visit_kept(const char *own, struct visitor visitor)
{
    for (size_t i = 0; i < listing.count; i++)
        if (strcmp(listing.attachments[i].path, own) != 0)
            visitor.visit(&listing.attachments[i], visitor.data);
}

bool listing_visit(CUdevice device, size_t free_bytes, const char *own, struct visitor visitor)
{
    int saved_errno = errno;
    uint64_t now = clock_read(CLOCK_REALTIME_COARSE); /* from which files get their times */
    struct version version;
    bool has_new_mappings = false;
    if (read_version(&version) && take()) {
        if (is_current(&version, now, free_bytes != listing.free_bytes[device])) {
            visit_kept(own, visitor);
        } else {
            renew(version, now, own, visitor);
            has_new_mappings = listing.count > 0;
        }
        listing.free_bytes[device] = free_bytes;
        put_back();
    } else {
        registry_visit(own, visitor);
    }
    errno = saved_errno;
    return has_new_mappings;
}

bool listing_has_mappings(void)
{
    return listing.count > 0;
}

void listing_drop(void)
{
    listing.is_unwanted = true;
    if (take())
        put_back();
}
