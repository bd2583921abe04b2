#include "command/outputs/bytes.h"

#include "command/common/command.h"

#include <string.h>
#include <sys/param.h>

/* A date in a header changes in more bytes the longer the runs go on, but stays within this. */
enum { PIECE_SIZE = 64 };

struct piece {
    size_t length;
    char bytes[PIECE_SIZE];
};

static struct piece next_piece(FILE *file)
{
    struct piece piece = {0};
    piece.length = fread_unlocked(piece.bytes, 1, sizeof piece.bytes, file);
    return piece;
}

static bool are_equal(const struct piece *a, const struct piece *b)
{
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static size_t equal_start(const struct piece *a, const struct piece *b)
{
    size_t same = 0;
    while (same < MIN(a->length, b->length) && a->bytes[same] == b->bytes[same])
        same++;
    return same;
}

/* False once every copy has ended. `has_differed` has a flag for each pooled run. */
static bool compare_piece(const struct copies *copies, struct byte_comparison *comparison,
                          bool *has_differed)
{
    struct piece first = next_piece(copies->stock[0]);
    size_t longest = first.length;
    bool varies = false;
    bool differs = false;
    for (size_t run = 1; run < copies->stock_count; run++) {
        struct piece piece = next_piece(copies->stock[run]);
        varies |= !are_equal(&piece, &first);
        longest = MAX(longest, piece.length);
    }
    for (size_t run = 0; run < copies->pooled_count; run++) {
        struct piece piece = next_piece(copies->pooled[run]);
        if (varies || are_equal(&piece, &first))
            continue;
        if (comparison->difference.runs == 0)
            comparison->difference = (struct difference){
                .position = comparison->bytes.all + equal_start(&piece, &first) + 1, .run = run};
        comparison->difference.runs += !has_differed[run];
        has_differed[run] = differs = true;
        longest = MAX(longest, piece.length);
    }
    comparison->is_binary |= memchr(first.bytes, '\0', first.length) != NULL;
    comparison->bytes.all += longest;
    comparison->bytes.compared += varies ? 0 : longest;
    comparison->differing += differs ? longest : 0;
    return longest > 0;
}

struct byte_comparison bytes_compare(const struct copies *copies)
{
    struct byte_comparison comparison = {0};
    bool *has_differed = must(calloc(copies->pooled_count, sizeof(bool)));
    while (compare_piece(copies, &comparison, has_differed))
        continue;
    free(has_differed);
    return comparison;
}
