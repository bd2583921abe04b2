#include "command/help.h"

#include <string.h>

void help_print_verbs(FILE *stream, const struct verb *verbs)
{
    fputs("Usage: gpupool COMMAND ...\n"
          "Speeds up an unmodified CUDA program, and shows which lines hold its memory.\n\n",
          stream);
    for (const struct verb *verb = verbs; verb->name; verb++)
        fprintf(stream, "  %-10s %s\n", verb->name, verb->summary);
    fputs("\nTo start: gpupool compare -- ./app\n"
          "See also gpupool COMMAND --help, gpupool --version and man gpupool.\n",
          stream);
}

void help_print_usage(FILE *stream, const struct verb *verb)
{
    fprintf(stream, "Usage: gpupool %s%s%s\n", verb->name, *verb->usage ? " " : "", verb->usage);
}

static void print_indented(const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("      %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}

static void print_flag(const struct flag *flag)
{
    fputs("  ", stdout);
    if (flag->letter)
        printf("-%c, ", flag->letter);
    printf("%s%s%s\n", flag->name, flag->value ? " " : "", flag->value ?: "");
    print_indented(flag->help);
}

static void print_setting(const struct verb *verb, const struct option *option)
{
    printf("  %s=%s (default %s)\n", syntax_flag_for(option).chars, option_syntax(option),
           syntax_default(verb, option));
    print_indented(option->help);
}

static void print_main_settings(const struct verb *verb)
{
    bool has_more = verb->settings != MAIN_SETTINGS;
    puts(has_more ? "\nThe main SETTINGS:" : "\nSETTINGS:");
    for (const struct main_setting *setting = verb->main_settings; setting->flag; setting++)
        print_setting(verb, syntax_setting(setting->flag));
    if (has_more)
        printf("\ngpupool %s --help-all lists every setting that %s takes.\n", verb->name,
               verb->name);
}

static void print_all_settings(const struct verb *verb)
{
    puts("\nSETTINGS, each of which is also a variable such as GPUPOOL_DEVICE_SPLIT:");
    for (const struct option *option = option_table; option->name; option++)
        if (syntax_offers_setting(verb, option))
            print_setting(verb, option);
    puts(OPTION_VALUES_HELP);
}

void help_print(const struct verb *verb, bool shows_all)
{
    help_print_usage(stdout, verb);
    printf("%s\n%s", verb->summary, verb->details ?: "");
    if (verb->flags[0].name)
        putchar('\n');
    for (const struct flag *flag = verb->flags; flag->name; flag++)
        print_flag(flag);
    if (shows_all && verb->settings != MAIN_SETTINGS)
        print_all_settings(verb);
    else if (verb->main_settings[0].flag)
        print_main_settings(verb);
}
