#include "report/incident.h"

#include "report/io/log.h"
#include "report/io/text.h"
#include "report/record/outcome.h"
#include "report/suppress.h"
#include "report/symbols/stack_text.h"
#include "report/symbols/symbols.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for adding; reading needs none */
static struct incident listed[MISUSE_LIMIT + OUT_OF_MEMORY_LIMIT];
static _Atomic size_t listed_count;
static _Atomic uint64_t misuses, unlisted;

const char *incident_title(enum incident_kind kind)
{
    static const char *const titles[] = {
        [INCIDENT_DOUBLE_FREE] = "double free",
        [INCIDENT_STALE_FREE] = "stale free",
        [INCIDENT_INTERIOR_FREE] = "interior free",
        [INCIDENT_WRONG_KIND] = "wrong kind of free",
        [INCIDENT_INVALID_FREE] = "invalid free",
        [INCIDENT_OVERFLOW] = "overflow",
        [INCIDENT_WRITE_AFTER_FREE] = "write after free",
        [INCIDENT_OUT_OF_MEMORY] = "out of memory",
    };
    return titles[kind];
}

static void print_headline(const struct incident *incident)
{
    const struct block_info *info = &incident->block;
    const char *title = incident_title(incident->kind);
    uint64_t offset = incident->address - info->address;
    struct total live = groups_total(&incident->holders, FATE_LIVE);
    char call[48];
    char block[160];
    snprintf(call, sizeof call, "%s(%#" PRIx64 ")", incident->call ?: "", incident->address);
    snprintf(block, sizeof block, "block #%" PRIu64 " (%s, %s)", info->serial,
             text_size(info->size).chars, text_memory(info->memory).chars);

    switch (incident->kind) {
    case INCIDENT_DOUBLE_FREE:
        log_warning("%s: %s: %s was already freed", title, call, info->serial ? block : "it");
        break;
    case INCIDENT_STALE_FREE:
        log_warning("%s: %s: %s went when its context was reset or destroyed", title, call, block);
        break;
    case INCIDENT_INTERIOR_FREE:
        log_warning("%s: %s: %s into %s at %#" PRIx64, title, call,
                    text_count(offset, "byte").chars, block, info->address);
        break;
    case INCIDENT_WRONG_KIND:
        log_warning("%s: %s: %s needs %s", title, call, block, kinds[info->memory.kind].free_call);
        break;
    case INCIDENT_INVALID_FREE:
        log_warning("%s: %s: no such allocation; already freed?", title, call);
        break;
    case INCIDENT_OVERFLOW:
    case INCIDENT_WRITE_AFTER_FREE:
        log_warning("%s: byte %" PRIu64 " of %s at %#" PRIx64 " was written", title, offset, block,
                    info->address);
        break;
    case INCIDENT_OUT_OF_MEMORY:
        log_warning("%s: %s: %s of %s, with %s live", title, text_memory(info->memory).chars,
                    incident->call, text_size(info->size).chars,
                    text_blocks(live.bytes, live.blocks).chars);
        break;
    }
}

static void print(const struct incident *incident)
{
    bool again = incident->kind == INCIDENT_DOUBLE_FREE;
    const char *last = again                                      ? "freed again at"
                       : incident->kind == INCIDENT_OUT_OF_MEMORY ? "asked for at"
                                                                  : "freed at";
    print_headline(incident);
    stack_text_print("allocated at", symbols_trim(incident->block.allocated));
    stack_text_print(again ? "first freed at" : "freed at", symbols_trim(incident->block.freed));
    stack_text_print(last, symbols_trim(incident->stack));
    groups_print(&incident->holders, FATE_LIVE, "  live", HOLDERS_SHOWN);
}

/* A bad call is known by where it was made, and a bad write by the origin of its block. */
static bool is_same(const struct incident *a, const struct incident *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->call)
        return a->call == b->call && a->stack == b->stack;
    return a->block.allocated == b->block.allocated &&
           (a->block.allocated || a->block.size == b->block.size);
}

/* False if the incident is new, and the list is not full. */
static bool counted(const struct incident *incident)
{
    size_t alike = 0;
    for (size_t i = 0; i < listed_count; i++) {
        alike += incident_is_misuse(&listed[i]) == incident_is_misuse(incident);
        if (is_same(&listed[i], incident)) {
            listed[i].count++;
            return true;
        }
    }
    bool full = alike == (incident_is_misuse(incident) ? MISUSE_LIMIT : OUT_OF_MEMORY_LIMIT);
    unlisted += full;
    return full;
}

/* NULL if another thread has just listed the same. */
static const struct incident *list(const struct incident *incident, struct groups *holders)
{
    pthread_mutex_lock(&lock);
    struct incident *entry = counted(incident) ? NULL : &listed[listed_count];
    if (entry) {
        *entry = (struct incident){.kind = incident->kind,
                                   .call = incident->call,
                                   .address = incident->address,
                                   .stack = stack_retain(incident->stack),
                                   .block = block_info_retain(incident->block),
                                   .holders = *holders,
                                   .count = 1};
        listed_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!entry)
        groups_clear(holders);
    return entry;
}

/* A profile names the lines, where this report would have only sizes. */
static bool is_left_to_profile(const struct incident *incident)
{
    return !incident_is_misuse(incident) && profile_is_on() && !settings.stacks;
}

bool incident_report(const struct incident *incident,
                     void (*find_holders)(struct memory memory, struct groups *holders))
{
    if (incident_is_misuse(incident)) {
        /* A bad call is its caller's fault, whoever allocated the block. */
        if (suppress_misuse(incident->call ? incident->stack : incident->block.allocated))
            return false;
        misuses++;
        outcome_note_fault();
    }
    if (counted(incident))
        return false;
    log_begin();
    struct groups holders = {0};
    if (find_holders)
        find_holders(incident->block.memory, &holders);
    groups_prepare(&holders);
    const struct incident *entry = list(incident, &holders);
    if (entry && settings.verbosity >= VERBOSITY_WARNINGS && !is_left_to_profile(entry))
        print(entry);
    log_end();
    return entry != NULL;
}

struct incidents incidents_so_far(void)
{
    return (struct incidents){
        .items = listed, .count = listed_count, .misuses = misuses, .unlisted = unlisted};
}

void incidents_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    listed_count = 0;
    misuses = unlisted = 0;
    suppress_forget_misuses();
}
