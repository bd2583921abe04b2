#include "report/report_json.h"

#include "config/path_pattern.h"
#include "report/io/json.h"
#include "report/io/log.h"
#include "report/io/output.h"
#include "report/record/outcome.h"
#include "report/symbols/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SCHEMA_VERSION = 2 };

static void put_process(struct json *json)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    const char *rank = path_pattern_rank();
    json_string(json, "program", program_invocation_name);
    json_string(json, "host", host);
    json_number(json, "pid", (uint64_t)getpid());
    json_number_or_null(json, "rank", rank ? strtoull(rank, NULL, 10) : 0, rank != NULL);
}

static void put_which_memory(struct json *json, struct memory memory)
{
    json_string(json, "memory", kinds[memory.kind].name);
    json_number_or_null(json, "device", (uint64_t)memory.device, kinds[memory.kind].is_on_gpu);
}

static void put_total(struct json *json, struct total total)
{
    json_number(json, "bytes", total.bytes);
    json_number(json, "blocks", total.blocks);
}

static void put_memory(struct json *json, const struct account *account)
{
    const struct stats *stats = &account->stats;
    json_open(json, NULL, '{');
    put_which_memory(json, account->memory);
    json_number(json, "allocations", stats->allocations);
    json_number(json, "hits", stats->hits);
    json_number(json, "frees", stats->frees);
    json_number(json, "late_frees", stats->late_frees);
    json_number(json, "driver_allocations", stats->driver_allocations);
    json_number(json, "driver_frees", stats->driver_frees);
    json_number(json, "driver_nanoseconds", stats->driver_nanoseconds);
    json_number(json, "in_use_bytes", account->budget.requested);
    json_number(json, "held_bytes", account->budget.held);
    json_number(json, "peak_in_use_bytes", account->budget.peak_requested);
    json_number(json, "peak_held_bytes", account->budget.peak_held);
    json_number(json, "peak_stock_bytes", account->budget.peak_used);
    json_close(json, '}');
}

static void put_statistics(struct json *json, const struct report *report)
{
    json_open(json, "statistics", '[');
    for (size_t i = 0; i < report->memory_count; i++)
        put_memory(json, &report->memories[i]);
    json_close(json, ']');
}

static void put_copies(struct json *json, const struct copy_stats *copies)
{
    json_open(json, "copies", '{');
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++) {
        struct copy_figures all = copies_in_direction(copies, direction);
        json_open(json, copy_direction_name(direction), '{');
        json_number(json, "calls", all.calls);
        json_number(json, "bytes", all.bytes);
        json_number(json, "nanoseconds", all.nanoseconds);
        json_number(json, "staged_calls", copies->of[direction][ROUTE_STAGED].calls);
        json_number(json, "staged_bytes", copies->of[direction][ROUTE_STAGED].bytes);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void put_location(const struct source_location *location, void *json)
{
    const struct frame *frame = location->frame;
    json_open(json, NULL, '{');
    json_string(json, "function", location->function);
    json_string(json, "file", location->file);
    json_number_or_null(json, "line", (uint64_t)location->line, location->file != NULL);
    bool is_python = frame_is_python(frame);
    json_string(json, "module", frame->module && !is_python ? frame->module->path : NULL);
    json_address(json, "offset", is_python ? 0 : frame->offset);
    json_boolean(json, "python", is_python);
    json_close(json, '}');
}

static void put_frames(struct json *json, const char *key, struct frames frames)
{
    json_open(json, key, '[');
    symbols_visit_shown(frames, put_location, json);
    json_close(json, ']');
}

static void put_groups(struct json *json, const char *key, const struct groups *groups,
                       enum fate fate)
{
    json_open(json, key, '{');
    put_total(json, groups_total(groups, fate));
    json_open(json, "groups", '[');
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        if (group->fate != fate)
            continue;
        json_open(json, NULL, '{');
        put_which_memory(json, group->memory);
        put_total(json, (struct total){.blocks = group->blocks, .bytes = group->bytes});
        json_number_or_null(json, "block_bytes", group->block_size, group->block_size > 0);
        if (group->framework)
            json_string(json, "framework", group->framework);
        put_frames(json, "allocated_at", group->frames);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_suppression(struct json *json, const struct suppression *suppression)
{
    json_open(json, NULL, '{');
    json_string(json, "pattern", suppression->pattern);
    put_total(json, suppression->matched);
    json_close(json, '}');
}

static void put_misuse_suppressions(struct json *json)
{
    json_open(json, "misuse_suppressions", '[');
    for (const struct suppression *at = suppress_misuse_patterns(); at; at = at->next) {
        json_open(json, NULL, '{');
        json_string(json, "pattern", at->pattern);
        json_number(json, "count", at->misuses);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_block(struct json *json, const struct block_info *block)
{
    if (!block->serial) {
        json_string(json, "block", NULL);
        return;
    }
    json_open(json, "block", '{');
    json_number(json, "serial", block->serial);
    json_address(json, "address", block->address);
    json_number(json, "bytes", block->size);
    put_which_memory(json, block->memory);
    put_frames(json, "allocated_at", symbols_trim(block->allocated));
    put_frames(json, "freed_at", symbols_trim(block->freed));
    json_close(json, '}');
}

static void put_incident(struct json *json, const struct incident *incident)
{
    json_open(json, NULL, '{');
    json_number(json, "count", incident->count);
    json_string(json, "call", incident->call);
    put_frames(json, "called_at", symbols_trim(incident->stack));
    if (!incident_is_misuse(incident)) {
        json_number(json, "bytes", incident->block.size);
        put_which_memory(json, incident->block.memory);
        put_groups(json, "live", &incident->holders, FATE_LIVE);
    } else {
        json_string(json, "kind", incident_title(incident->kind));
        json_address(json, "address", incident->address);
        put_block(json, &incident->block);
    }
    json_close(json, '}');
}

static void put_incidents(struct json *json, const char *key, const struct incidents *incidents,
                          bool misuses)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < incidents->count; i++)
        if (incident_is_misuse(&incidents->items[i]) == misuses)
            put_incident(json, &incidents->items[i]);
    json_close(json, ']');
}

static void put_gaps(struct json *json, unsigned gaps)
{
    json_open(json, "not_checked", '[');
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (gaps & 1U << gap)
            json_string(json, NULL, outcome_cause(gap));
    json_close(json, ']');
}

static void put_report(struct json *json, const struct report *report)
{
    json_open(json, NULL, '{');
    json_number(json, "version", SCHEMA_VERSION);
    json_boolean(json, "at_exit", report->at_exit);
    json_open(json, "process", '{');
    put_process(json);
    json_close(json, '}');
    put_statistics(json, report);
    put_copies(json, &report->copies);
    json_number(json, "stream_creations", report->streams.creations);
    json_number(json, "stream_hits", report->streams.hits);
    json_number(json, "stream_ordered_allocations", report->calls[MEMORY_STREAM_ORDERED]);
    json_number(json, "managed_allocations", report->calls[MEMORY_MANAGED]);
    json_number(json, "virtual_allocations", report->calls[MEMORY_VIRTUAL]);
    json_string(json, "advice", report->advice);
    json_string(json, "suggestion", report->suggestion);
    put_groups(json, "leaked", &report->groups, FATE_LEAKED);
    put_groups(json, "swept", &report->groups, FATE_SWEPT);
    put_groups(json, "possibly_freed", &report->groups, FATE_POSSIBLY_FREED);
    put_groups(json, "framework_caches", &report->groups, FATE_CACHED);
    put_groups(json, "live", &report->groups, FATE_LIVE);
    json_open(json, "suppressions", '[');
    for (const struct suppression *at = report->suppressions; at; at = at->next)
        put_suppression(json, at);
    json_close(json, ']');
    put_misuse_suppressions(json);
    json_number(json, "misuse_count", report->incidents.misuses);
    put_incidents(json, "misuses", &report->incidents, true);
    put_incidents(json, "out_of_memory", &report->incidents, false);
    put_gaps(json, report->gaps);
    json_boolean(json, "complete", !report->groups.incomplete && report->incidents.unlisted == 0);
    json_close(json, '}');
}

static void put_all(FILE *stream, const void *report)
{
    put_report(&(struct json){.stream = stream}, report);
}

void report_json_write(const struct report *report)
{
    static bool warned;
    char *path = path_pattern_resolve(settings.json);
    int error = path ? output_compose(path, put_all, report) : errno;
    free(path);
    if (error && !warned)
        log_warning("cannot write to GPUPOOL_JSON=\"%.800s\": %s", settings.json, strerror(error));
    warned |= error != 0;
}
