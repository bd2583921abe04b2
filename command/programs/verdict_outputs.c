#include "command/programs/verdict_outputs.h"

#include "command/programs/say.h"
#include "report/io/text.h"

#include <inttypes.h>

static void print_quotes(const struct difference *difference)
{
    SAY("", "  without: %s", difference->stock_text);
    SAY("", "  with:    %s", difference->pooled_text);
}

static void print_difference(const struct comparison *comparison, size_t output,
                             const char *heading)
{
    const struct judgement *judgement = &comparison->outputs[output];
    const struct difference *difference = &judgement->difference;
    SAY(heading, "DIFFERENT in %zu of %u runs, %s. %s %" PRIu64 " %s", difference->runs,
        comparison->runs,
        judgement->may_be_timing ? "unless these short numbers are timings"
                                 : "where those without the pool agree",
        judgement->is_binary ? "Byte" : "Line", difference->position,
        judgement->is_binary ? "is the first." : "is:");
    if (!judgement->is_binary)
        print_quotes(difference);
    SAY("", "The outputs are kept:");
    SAY("", "  %s", outputs_path(&comparison->trials, output, STOCK, 0).chars);
    SAY("", "  %s",
        outputs_path(&comparison->trials, output, POOLED, (unsigned)difference->run).chars);
}

static void print_share(const char *heading, const struct judgement *judgement, struct share share,
                        const char *noun)
{
    SAY(heading, "%s %" PRIu64 " of %s%s.",
        judgement->outcome == SAME ? "The same in" : "INCONCLUSIVE: compared", share.compared,
        text_count(share.all, noun).chars,
        share.compared < share.all ? "; the rest vary without the pool too" : "");
}

static void print_bytes(const char *heading, const struct judgement *judgement)
{
    print_share(heading, judgement, judgement->coverage.bytes, "byte");
    if (judgement->difference.position)
        SAY("", "Byte %" PRIu64 " differs with the pool, but as much differs without it.",
            judgement->difference.position);
}

static void print_words(const char *heading, const struct judgement *judgement)
{
    const struct coverage *coverage = &judgement->coverage;
    print_share(heading, judgement, coverage->words, "word");
    if (coverage->numbers.all > 0)
        SAY("", "That includes %" PRIu64 " of its %s, timings apart.", coverage->numbers.compared,
            text_count(coverage->numbers.all, "number").chars);
    if (coverage->decimals.all > 0 && coverage->decimals.compared == 0)
        SAY("", "Every number with a decimal point varies.");
    if (coverage->order_varies)
        SAY("", "The lines come in an order that varies without the pool too.");
    if (judgement->difference.position) {
        SAY("", "A figure differs that may be a result, a timing or noise, as in line %" PRIu64 ":",
            judgement->difference.position);
        print_quotes(&judgement->difference);
    }
}

static void print_output(const struct comparison *comparison, size_t output, const char *heading)
{
    const struct judgement *judgement = &comparison->outputs[output];
    if (judgement->outcome == DIFFERENT)
        print_difference(comparison, output, heading);
    else if (judgement->coverage.bytes.all == 0)
        SAY(heading, "INCONCLUSIVE: %s.",
            output ? "the file is empty" : "the program prints nothing to standard output");
    else if (judgement->is_identical)
        SAY(heading, "The same in all %u runs (%s).", 2 * comparison->runs,
            text_count(judgement->coverage.bytes.all, "byte").chars);
    else if (judgement->is_binary)
        print_bytes(heading, judgement);
    else
        print_words(heading, judgement);
}

void verdict_print_outputs(const struct comparison *comparison)
{
    bool has_files = comparison->output_count > 1;
    if (!has_files || comparison->outputs[0].coverage.bytes.all > 0)
        print_output(comparison, 0, "Output");
    if (!has_files && comparison->outputs[0].outcome == INCONCLUSIVE)
        SAY("", "Name a file of results with --file, or fix the program's random seed.");
    for (size_t output = 1; output < comparison->output_count; output++) {
        SAY("File", "%s", comparison->trials.files[output - 1]);
        print_output(comparison, output, "");
    }
}

static void print_unwritten_memory(const struct comparison *comparison)
{
    /* One good run says little of a fault that comes and goes. Zeroing also takes time. */
    bool is_sure = false;
    for (size_t output = 0; output < comparison->output_count; output++) {
        const struct judgement *judgement = &comparison->outputs[output];
        is_sure |= judgement->outcome == DIFFERENT && !judgement->may_be_timing &&
                   judgement->difference.runs == comparison->runs;
    }
    SAY("Cause", "The program %s memory that it never wrote: a run with new memory zeroed",
        is_sure ? "reads" : "may read");
    SAY("", "was right. The driver often gives zeros, but does not promise them.");
    SAY("", "To use the pool with it, set GPUPOOL_FILL=zero. To find a kernel's line, build");
    SAY("", "with -lineinfo and run this without the pool:");
    SAY("", "  compute-sanitizer --tool initcheck PROGRAM");
}

void verdict_print_cause(const struct comparison *comparison)
{
    if (comparison->zeroing_fixes) {
        print_unwritten_memory(comparison);
    } else {
        SAY("Cause", "Unknown: GPUPOOL_FILL=zero does not mend it. Unless that is a timing, the");
        SAY("", "program may use freed memory or overflow a block (try gpupool check), or");
        SAY("", "vary only now and then (try more --runs).");
    }
}
