#include "interpose/state/stream_table.h"

static struct stream *streams GUARDED;
RESET_IN_CHILD(streams);

struct stream_stats stream_table_stats;
RESET_IN_CHILD(stream_table_stats);

struct stream *stream_table_find(CUstream handle)
{
    struct stream *stream = NULL;
    HASH_FIND(hh, streams, &handle, sizeof(CUstream), stream);
    return stream;
}

void stream_table_add(CUstream handle, const struct stream_kind *kind)
{
    struct stream *stream = stream_table_find(handle) ? NULL : malloc(sizeof *stream);
    if (!stream)
        return;
    *stream = (struct stream){.handle = handle, .kind = *kind};
    HASH_ADD(hh, streams, handle, sizeof(CUstream), stream);
    if (!stream->hh.tbl)
        free(stream);
}

void stream_table_drop(struct stream *stream)
{
    HASH_DELETE(hh, streams, stream); // NOLINT(clang-analyzer-unix.Malloc)
    free(stream);
}

void stream_table_forget(const struct context *context)
{
    struct stream *stream = NULL;
    struct stream *next = NULL;
    HASH_ITER (hh, streams, stream, next)
        if (stream->kind.context == context->id)
            stream_table_drop(stream);
}
