/* Which way a copy between the host and a GPU goes. */
#pragma once

enum copy_direction {
    COPY_UPLOAD,
    COPY_DOWNLOAD,
    COPY_UNDIRECTED, /* only its addresses would tell, so it may also stay on one side */
    COPY_DIRECTION_COUNT
};

static inline const char *copy_direction_name(enum copy_direction direction)
{
    static const char *const names[COPY_DIRECTION_COUNT] = {
        [COPY_UPLOAD] = "upload", [COPY_DOWNLOAD] = "download", [COPY_UNDIRECTED] = "undirected"};
    return names[direction];
}
