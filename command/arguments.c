#include "command/arguments.h"

#include "command/programs/program.h"
#include "report/io/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct text flag_for(const struct option *option)
{
    struct text flag = {.chars = "--"};
    char *out = flag.chars + 2;
    for (const char *at = option->name + strlen(OPTION_PREFIX); *at; at++)
        *out++ = (char)(*at == '_' ? '-' : tolower(*at));
    return flag;
}

static bool is_named(const char *word, const char *name)
{
    return strcspn(word, "=") == strlen(name) && strncmp(word, name, strlen(name)) == 0;
}

static const struct flag *own_flag(const struct verb *verb, const char *word)
{
    for (const struct flag *flag = verb->flags; flag->name; flag++)
        if (is_named(word, flag->name) || (flag->letter && word[1] == flag->letter))
            return flag;
    return NULL;
}

/* Takes a flag's value, as in --runs=3, -n3 or --runs 3. NULL if the value is missing. */
static const char *take_value(const char *word, char ***rest)
{
    const char *after_name = word[1] == '-' ? strchrnul(word, '=') : word + 2;
    if (*after_name)
        return after_name + (*after_name == '=');
    if (**rest && strncmp(**rest, "--", 2) != 0)
        return *(*rest)++;
    log_to_stderr("%s needs a value", word);
    return NULL;
}

/* In --json ./script ./app, the script would be overwritten. */
static bool took_a_program(const struct option *option, const char *value)
{
    return strcmp(option_syntax(option), "PATH") == 0 && program_is_at(value);
}

static bool read_setting(const struct verb *verb, const char *word, char ***rest)
{
    char name[OPTION_NAME_LIMIT];
    int length = (int)strcspn(word, "=");
    snprintf(name, sizeof name, OPTION_PREFIX "%.*s", length, word + strspn(word, "-"));
    const struct option *option = option_nearest(name, strcspn(name, "="));
    struct text flag = flag_for(option);
    if (!is_named(word, flag.chars)) {
        log_to_stderr("%s has no option %.*s; the nearest setting is %s", verb->name, length, word,
                      flag.chars);
        return false;
    }
    /* Of a switch's other spellings, true, false and yes are programs. */
    bool has_value = word[length] || (**rest && parse_word(**rest, "on|off|1|0") >= 0);
    const char *value = has_value || !option_is_switch(option) ? take_value(word, rest) : "on";
    if (!value)
        return false;
    const char *problem = !word[length] && took_a_program(option, value)
                              ? "is a program; the name of a file is missing"
                              : option_set(&settings, option, value);
    if (problem)
        log_to_stderr("%s \"%.200s\" %s", flag.chars, value, problem);
    else if (setenv(option->name, value, true) != 0)
        out_of_memory();
    return !problem;
}

static bool read_flag(const struct verb *verb, const char *word, char ***rest,
                      struct arguments *arguments)
{
    const struct flag *flag = own_flag(verb, word);
    if (!flag)
        return read_setting(verb, word, rest);
    const char **value = (const char **)((char *)arguments + flag->field);
    for (size_t given = 1; flag->repeats && *value; value++, given++) {
        if (given == flag->repeats) {
            log_to_stderr("%s can be given at most %zu times", flag->name, flag->repeats);
            return false;
        }
    }
    *value = take_value(word, rest);
    return *value != NULL;
}

/* A trace's name may start with a dash. */
static bool is_flag(const struct verb *verb, const char *word)
{
    return word[0] == '-' && word[1] && (verb->takes != A_TRACE || access(word, F_OK) != 0);
}

static enum parse_result check_count(const struct verb *verb, size_t count)
{
    if (verb->takes == NO_OPERANDS)
        return PARSED;
    if (count == 0)
        log_to_stderr("%s needs a %s", verb->name, verb->takes == A_PROGRAM ? "program" : "trace");
    else if (count > 1 && verb->takes == A_TRACE)
        log_to_stderr("%s takes one trace, not %zu", verb->name, count);
    else
        return PARSED;
    return PARSE_ERROR;
}

/* The operands are gathered at the start of `words`. */
enum parse_result arguments_read(const struct verb *verb, char **words, struct arguments *arguments)
{
    size_t count = 0;
    bool flags_ended = false;
    arguments->operands = words;
    for (char **rest = words; *rest;) {
        char *word = *rest++;
        if (!flags_ended && parse_word(word, "--help|-h") >= 0)
            return PARSED_HELP;
        if (verb->takes == NO_OPERANDS) {
            log_to_stderr("%s takes no arguments", verb->name);
            return PARSE_ERROR;
        }
        if (flags_ended || !is_flag(verb, word)) {
            words[count++] = word;
            flags_ended |= verb->takes == A_PROGRAM;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!read_flag(verb, word, &rest, arguments)) {
            return PARSE_ERROR;
        }
    }
    words[count] = NULL;
    return check_count(verb, count);
}

void arguments_print_settings(void)
{
    puts("\nSETTINGS, each of which is also a variable such as GPUPOOL_DEVICE_SPLIT:");
    for (const struct option *option = option_table; option->name; option++)
        if (strcmp(option->name, OPTION_PREFIX "HELP") != 0)
            printf("  %s=%s (default %s)\n      %s\n", flag_for(option).chars,
                   option_syntax(option), option->default_text, option->help);
    puts(OPTION_VALUES_HELP);
}
