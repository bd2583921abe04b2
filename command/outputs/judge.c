#include "command/outputs/judge.h"

#include "command/outputs/bytes.h"
#include "command/outputs/lines.h"

static bool is_little(struct share share)
{
    return 2 * share.compared < share.all;
}

/* Noise, as from atomic sums, moves about: a change no larger than the noise proves nothing. */
static void judge_binary(const struct byte_survey *survey, struct judgement *judgement)
{
    judgement->difference = survey->difference;
    if (survey->differing > survey->bytes.all - survey->bytes.compared)
        judgement->outcome = DIFFERENT;
    else if (survey->differing > 0 || is_little(survey->bytes))
        judgement->outcome = INCONCLUSIVE;
}

static void judge_text(const struct copies *copies, struct judgement *judgement)
{
    struct coverage *coverage = &judgement->coverage;
    judgement->difference = lines_compare(copies, false, coverage);
    struct difference real =
        judgement->difference.place ? lines_compare(copies, true, coverage) : judgement->difference;
    if (real.place) {
        judgement->outcome = DIFFERENT;
        judgement->difference = real;
    } else if (coverage->words.compared == 0 || is_little(coverage->words) ||
               is_little(coverage->numbers)) {
        judgement->outcome = INCONCLUSIVE;
    }
}

struct judgement judge(const struct copies *copies)
{
    struct byte_survey survey = bytes_compare(copies);
    struct judgement judgement = {
        .is_identical = survey.bytes.compared == survey.bytes.all && survey.differing == 0,
        .is_binary = survey.is_binary,
        .coverage.bytes = survey.bytes,
    };
    if (judgement.is_identical)
        judgement.outcome = survey.bytes.all > 0 ? SAME : INCONCLUSIVE;
    else if (judgement.is_binary)
        judge_binary(&survey, &judgement);
    else
        judge_text(copies, &judgement);
    return judgement;
}
