#include "command/arguments.h"

#include "command/launch/program.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static void explain_unknown(const struct verb *verb, const char *word)
{
    char name[OPTION_NAME_LIMIT];
    int length = (int)strcspn(word, "=");
    snprintf(name, sizeof name, OPTION_PREFIX "%.*s", length, word + strspn(word, "-"));
    const struct option *nearest = option_nearest(name, strcspn(name, "="));
    if (syntax_offers_setting(verb, nearest))
        log_to_stderr("%s has no option %.*s; the nearest setting is %s", verb->name, length, word,
                      syntax_flag_for(nearest).chars);
    else
        log_to_stderr("%s has no option %.*s", verb->name, length, word);
}

static bool read_setting(const struct option *option, const char *word, char ***rest)
{
    size_t length = strcspn(word, "=");
    bool has_value = word[length] || syntax_setting_takes(option, **rest);
    const char *value = has_value ? take_value(word, rest) : "on";
    if (!value)
        return false;
    const char *problem = !word[length] && took_a_program(option, value)
                              ? "is a program; the name of a file is missing"
                              : option_set(&settings, option, value);
    if (problem)
        log_to_stderr("%s \"%.200s\" %s", syntax_flag_for(option).chars, value, problem);
    else if (setenv(option->name, value, true) != 0)
        out_of_memory();
    return !problem;
}

static bool read_switch(const struct flag *flag, const char *word, bool *value)
{
    *value = word[1] == '-' ? !strchr(word, '=') : !word[2];
    if (!*value)
        log_to_stderr("%s takes no value", flag->name);
    return *value;
}

static bool read_value(const struct flag *flag, const char *word, char ***rest, const char **value)
{
    for (size_t given = 1; flag->repeats && *value; value++, given++) {
        if (given == flag->repeats) {
            log_to_stderr("%s can be given at most %zu times", flag->name, flag->repeats);
            return false;
        }
    }
    *value = take_value(word, rest);
    return *value != NULL;
}

static bool read_flag(const struct verb *verb, const char *word, char ***rest,
                      struct arguments *arguments)
{
    const struct flag *flag = syntax_own_flag(verb, word);
    if (flag) {
        void *field = (char *)arguments + flag->field;
        return flag->value ? read_value(flag, word, rest, field) : read_switch(flag, word, field);
    }
    const struct option *option = syntax_setting(word);
    if (option && syntax_takes_setting(verb, option))
        return read_setting(option, word, rest);
    if (option)
        log_to_stderr("%s has no effect on %s; see gpupool %s --help-all",
                      syntax_flag_for(option).chars, verb->name, verb->name);
    else
        explain_unknown(verb, word);
    return false;
}

/* The name of a trace or a record may start with a dash. */
static bool is_flag(const struct verb *verb, const char *word)
{
    bool takes_files = verb->takes == A_TRACE || verb->takes == A_RECORD;
    return word[0] == '-' && word[1] && (!takes_files || access(word, F_OK) != 0);
}

static enum parse_result check_count(const struct verb *verb, char **operands, size_t count)
{
    static const char *const nouns[] = {
        [A_PROGRAM] = "program", [A_TRACE] = "trace", [A_RECORD] = "record", [A_SHELL] = "shell"};
    if (count > 0 && verb->takes == NO_OPERANDS)
        log_to_stderr("%s takes only flags, not \"%.200s\"", verb->name, operands[0]);
    else if (count == 0 && verb->takes != NO_OPERANDS)
        log_to_stderr("%s needs a %s", verb->name, nouns[verb->takes]);
    else if (count > 1 && (verb->takes == A_TRACE || verb->takes == A_SHELL))
        log_to_stderr("%s takes one %s, not %zu", verb->name, nouns[verb->takes], count);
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
        if (!flags_ended && strcmp(word, "--help-all") == 0)
            return PARSED_HELP_ALL;
        if (!*verb->usage) {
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
    return check_count(verb, words, count);
}
