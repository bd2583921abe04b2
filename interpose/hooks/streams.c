/* The hooks that make, change or end streams and their captures. */
#include "interpose/contexts/streams.h"
#include "interpose/allocator/managed.h"
#include "interpose/contexts/capture.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"

#define BEGINNING(stream, call, is_for_graphics)                                     \
    IN_TURN((stream) ?: CU_STREAM_LEGACY, ({                                         \
                struct capture *capture = capture_announce(stream, is_for_graphics); \
                capture_began(capture, RETRY_ON_OOM(call));                          \
            }))
#define ENDING(stream, call)                              \
    ({                                                    \
        struct capture *capture = capture_unlist(stream); \
        capture_ended(capture, call);                     \
    })
#define DESTROYING(call) \
    (stream_lock_before_destroying(stream), ENDING(stream, streams_destroy(stream, call)))
#define CAPTURING(stream, call) BEGINNING(stream, call, false)
#define CAPTURING_FOR_GRAPHICS(stream, call) BEGINNING(stream, call, true)
#define NEVER_KEEPING(stream, call) (streams_never_keep(stream), RETRY_ON_OOM(call))
#define ATTACHING(stream, call)                                                        \
    (size = managed_length_to_attach(address, size), address = managed_alter(address), \
     NEVER_KEEPING(stream, call))

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuStreamCreate, (CUstream *out, unsigned flags), streams_create(out, flags, NULL))
HOOK(cuStreamCreateWithPriority, (CUstream *out, unsigned flags, int priority),
     streams_create(out, flags, &priority))
HOOK(cuStreamDestroy, (CUstream stream), DESTROYING(driver.cuStreamDestroy))
HOOK(cuStreamDestroy_v2, (CUstream stream), DESTROYING(driver.cuStreamDestroy_v2))

TWIN_HOOKS(NEVER_KEEPING, cuStreamGetId, (CUstream stream, unsigned long long *id), (stream, id))
TWIN_HOOKS(NEVER_KEEPING, cuStreamSetAttribute,
           (CUstream stream, CUstreamAttrID name, const CUstreamAttrValue *value),
           (stream, name, value))
TWIN_HOOKS(NEVER_KEEPING, cuStreamCopyAttributes, (CUstream stream, CUstream source),
           (stream, source))
TWIN_HOOKS(ATTACHING, cuStreamAttachMemAsync,
           (CUstream stream, CUdeviceptr address, size_t size, unsigned flags),
           (stream, address, size, flags))

TWIN_HOOKS(CAPTURING, cuStreamBeginCapture, (CUstream stream), (stream))
TWIN_HOOKS(CAPTURING, cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode),
           (stream, mode))
TWIN_HOOKS(CAPTURING, cuStreamBeginCaptureToGraph,
           (CUstream stream, CUgraph graph, const CUgraphNode *nodes, const CUgraphEdgeData *edges,
            size_t count, CUstreamCaptureMode mode),
           (stream, graph, nodes, edges, count, mode))
TWIN_HOOKS(CAPTURING, cuStreamBeginRecaptureToGraph,
           (CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
            CUgraphRecaptureCallback callback, void *data),
           (stream, mode, graph, callback, data))
TWIN_HOOKS(CAPTURING_FOR_GRAPHICS, cuStreamBeginCaptureToCig,
           (CUstream stream, CUstreamCigCaptureParams *parameters), (stream, parameters))
TWIN_HOOKS(ENDING, cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph))
TWIN_HOOKS(ENDING, cuStreamEndCaptureToCig, (CUstream stream), (stream))
