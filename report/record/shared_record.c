#include "report/record/shared_record.h"

#include "base/prefix.h"
#include "config/launched.h"
#include "report/io/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job's file is START + JOB, and a record's is START + JOB + ".XXXXXX". */
#define FOLDER "/dev/shm/"
#define NAME "gpupool-record."
#define START FOLDER NAME
#define NO_JOB "------"

enum { JOB_LENGTH = 6, JOB_PATH_LENGTH = sizeof START - 1 + JOB_LENGTH };

/* A file is empty until it is locked. One that stays empty for this long has lost its creator. */
enum { CREATION_SECONDS = 60 };

#define WHOLE_FILE ((struct flock){.l_type = F_WRLCK})

const char *shared_record_job(void)
{
    const char *job = secure_getenv(JOB_VARIABLE);
    return job && strlen(job) == JOB_LENGTH && !strchr(job, '/') ? job : "";
}

static int create_locked(char *path)
{
    int file = mkostemp(path, O_CLOEXEC | O_APPEND);
    if (file < 0 || fcntl(file, F_OFD_SETLK, &WHOLE_FILE) == 0)
        return file;
    unlink(path);
    close(file);
    return -1;
}

int shared_record_create(char path[SHARED_PATH_SIZE])
{
    const char *job = shared_record_job();
    snprintf(path, SHARED_PATH_SIZE, START "%s.XXXXXX", *job ? job : NO_JOB);
    return create_locked(path);
}

int shared_record_begin_job(void)
{
    char path[] = START "XXXXXX";
    int file = create_locked(path);
    if (file >= 0)
        output_write(file, "\n", 1);
    /* Without the file, the name still marks the job's records on disk. */
    else
        snprintf(path, sizeof path, START "%06x", (unsigned)clock_nanoseconds() & 0xffffff);
    setenv(JOB_VARIABLE, path + strlen(START), true);
    return file;
}

void shared_record_end_job(int job)
{
    char path[SHARED_PATH_SIZE];
    snprintf(path, sizeof path, START "%s", shared_record_job());
    if (job >= 0 && unlink(path) == 0)
        close(job);
    shared_record_visit(NULL, NULL, NULL);
}

enum state { UNUSABLE, LOCKED, UNLOCKED };

static enum state state_of(const char *path, bool must_be_own)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return UNUSABLE;
    struct stat status;
    struct flock lock = WHOLE_FILE;
    bool is_usable = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                     (!must_be_own || status.st_uid == geteuid()) &&
                     (status.st_size > 0 || time(NULL) - status.st_mtime > CREATION_SECONDS) &&
                     fcntl(file, F_OFD_GETLK, &lock) == 0;
    close(file);
    return !is_usable ? UNUSABLE : lock.l_type == F_UNLCK ? UNLOCKED : LOCKED;
}

static bool is_awaited(const char *path)
{
    char job_path[SHARED_PATH_SIZE];
    snprintf(job_path, sizeof job_path, "%.*s", JOB_PATH_LENGTH, path);
    return state_of(job_path, false) == LOCKED;
}

/* A record says where its files go, so another user's must not pass for one of a job's. */
static void visit_one(const char *name, bool is_of_job, shared_record_visitor *visit, void *data)
{
    char path[SHARED_PATH_SIZE];
    int length = snprintf(path, sizeof path, FOLDER "%s", name);
    enum state state = length < SHARED_PATH_SIZE ? state_of(path, is_of_job) : UNUSABLE;
    if (state == UNLOCKED && !is_awaited(path))
        unlink(path);
    else if (state != UNUSABLE && length > JOB_PATH_LENGTH && visit)
        visit(path, state == LOCKED, data);
}

void shared_record_visit(const char *job, shared_record_visitor *visit, void *data)
{
    char start[SHARED_PATH_SIZE];
    snprintf(start, sizeof start, NAME "%s", job ?: "");
    DIR *folder = opendir(FOLDER);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (starts_with(entry->d_name, start))
            visit_one(entry->d_name, job != NULL, visit, data);
    if (folder)
        closedir(folder);
}
