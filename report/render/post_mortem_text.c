#include "report/render/post_mortem_text.h"

#include "base/child_reset.h"
#include "report/io/log.h"

static struct {
    bool is_set;
    uint64_t time;
} logged;
RESET_IN_CHILD(logged);

static void print_details(struct resolved_profile *resolved, const struct post_mortem *post_mortem,
                          summary_printer *print)
{
    shortage_weigh(&post_mortem->shortage, &resolved->lines);
    line_list_print((struct line_list){.print = print,
                                       .text = text_size,
                                       .most_rows = MAIN_ROWS,
                                       .total = post_mortem->shortage.live},
                    &resolved->lines);
    for (const struct fact *at = post_mortem->facts; at < post_mortem->facts + post_mortem->count;
         at++) {
        if (at->is_row)
            print("%11s  %s", text_size(at->bytes).chars, at->text.chars);
        else
            print("%s", at->text.chars);
    }
}

void post_mortem_text_print(struct resolved_profile *resolved, summary_printer *print)
{
    const struct post_mortem *post_mortem = resolved_profile_last_post_mortem(resolved);
    if (!post_mortem)
        return;
    const struct failure *failure = post_mortem->shortage.failure;
    print("out of memory: %s, with %s live", resolved_profile_failure(resolved, failure).chars,
          text_size(post_mortem->shortage.live).chars);
    if (!logged.is_set || logged.time != failure->time)
        print_details(resolved, post_mortem, print);
    if (*post_mortem->cause.chars)
        print("%s", post_mortem->cause.chars);
}

void post_mortem_text_log(struct resolved_profile *resolved)
{
    const struct post_mortem *post_mortem = resolved_profile_last_post_mortem(resolved);
    post_mortem_text_print(resolved, log_warning);
    logged.is_set = post_mortem != NULL;
    logged.time = post_mortem ? post_mortem->shortage.failure->time : 0;
}
