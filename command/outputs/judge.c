#include "command/outputs/judge.h"

#include "command/outputs/bytes.h"
#include "command/outputs/lines.h"

static bool is_little(struct share share)
{
    return 2 * share.compared < share.all;
}

/* Noise, as from atomic sums, moves about: a change no larger than the noise proves nothing. */
static void judge_binary(const struct byte_comparison *comparison, struct judgement *judgement)
{
    judgement->difference = comparison->difference;
    if (comparison->differing > comparison->bytes.all - comparison->bytes.compared)
        judgement->outcome = DIFFERENT;
    else if (comparison->differing > 0 || is_little(comparison->bytes))
        judgement->outcome = INCONCLUSIVE;
}

/* Whole numbers alone are often only the steps and sizes beside the results. */
static bool covers_little(const struct coverage *coverage)
{
    return coverage->words.compared == 0 || is_little(coverage->words) ||
           is_little(coverage->numbers) ||
           (coverage->decimals.all > 0 && coverage->decimals.compared == 0);
}

/* Keeps the last difference that it finds, which is the one least easily explained. */
static bool differs(const struct copies *copies, enum tolerance tolerance,
                    struct judgement *judgement)
{
    struct difference difference = lines_compare(copies, tolerance, &judgement->coverage);
    if (difference.position)
        judgement->difference = difference;
    return difference.position != 0;
}

static void judge_text(const struct copies *copies, struct judgement *judgement)
{
    if (!differs(copies, STRICT, judgement)) {
        judgement->outcome = covers_little(&judgement->coverage) ? INCONCLUSIVE : SAME;
    } else if (!differs(copies, IGNORES_TIMINGS_AND_NOISE, judgement)) {
        judgement->outcome = INCONCLUSIVE;
    } else {
        judgement->outcome = DIFFERENT;
        judgement->may_be_timing = !differs(copies, IGNORES_COARSE_NUMBERS, judgement);
    }
}

struct judgement judge(const struct copies *copies)
{
    struct byte_comparison comparison = bytes_compare(copies);
    struct judgement judgement = {
        .is_identical =
            comparison.bytes.compared == comparison.bytes.all && comparison.differing == 0,
        .is_binary = comparison.is_binary,
        .coverage.bytes = comparison.bytes,
    };
    if (judgement.is_identical)
        judgement.outcome = comparison.bytes.all > 0 ? SAME : INCONCLUSIVE;
    else if (judgement.is_binary)
        judge_binary(&comparison, &judgement);
    else
        judge_text(copies, &judgement);
    return judgement;
}
