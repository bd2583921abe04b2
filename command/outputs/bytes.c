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
static bool compare_piece(const struct copies *copies, struct byte_survey *survey,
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
        if (survey->difference.runs == 0)
            survey->difference = (struct difference){
                survey->bytes.all + equal_start(&piece, &first) + 1, .run = run};
        survey->difference.runs += !has_differed[run];
        has_differed[run] = differs = true;
        longest = MAX(longest, piece.length);
    }
    survey->is_binary |= memchr(first.bytes, '\0', first.length) != NULL;
    survey->bytes.all += longest;
    survey->bytes.compared += varies ? 0 : longest;
    survey->differing += differs ? longest : 0;
    return longest > 0;
}

struct byte_survey bytes_compare(const struct copies *copies)
{
    struct byte_survey survey = {0};
    bool *has_differed = must(calloc(copies->pooled_count, sizeof(bool)));
    while (compare_piece(copies, &survey, has_differed))
        continue;
    free(has_differed);
    return survey;
}
