/* What a verb's command line may have. Parsing, help and completion all derive from that. */
#pragma once

#include "command/common/command.h"
#include "report/io/text.h"

/* A flag that belongs to one verb. */
struct flag {
    const char *name;
    char letter; /* or 0 */
    /*
     * The value as the help shows it, or NULL for a switch. The shell completes words that are
     * given as "a|b", and files for PATH, FILE and PREFIX.
     */
    const char *value;
    size_t field;     /* in struct arguments: a bool for a switch, and otherwise a string */
    size_t repeats;   /* if it may be given so many times, the field is an array; otherwise 0 */
    const char *help; /* may have several lines */
};

/* A setting that a verb's short help shows. */
struct main_setting {
    const char *flag;
    const char *default_text; /* NULL unless the verb replaces the library's default */
};

enum operands {
    NO_OPERANDS,
    A_PROGRAM, /* with its arguments, so it ends the flags */
    A_TRACE,   /* exactly one */
    A_RECORD,  /* one or more */
    A_SHELL,   /* one of SHELLS */
};

#define SHELLS "bash|zsh"

enum settings_taken { MAIN_SETTINGS, REPLAYED_SETTINGS, ALL_SETTINGS };

enum { FLAG_LIMIT = 5, MAIN_SETTING_LIMIT = 8 };

struct verb {
    const char *name;
    int (*run)(const struct arguments *arguments);
    struct flag flags[FLAG_LIMIT + 1];
    struct main_setting main_settings[MAIN_SETTING_LIMIT + 1];
    enum operands takes;
    enum settings_taken settings;
    const char *ignores; /* exceptions to `settings`, as in "--a|--b"; or NULL */
    const char *usage, *summary;
    const char *details; /* whole lines, or NULL */
};

/* `verbs` ends with a NULL name. NULL if none has this name. */
const struct verb *syntax_verb(const struct verb *verbs, const char *name);

/* These take a word such as --runs=3, and return NULL if it names nothing. */
const struct flag *syntax_own_flag(const struct verb *verb, const char *word);
const struct option *syntax_setting(const char *word);

/* Whether a flag without "=" takes `next`, which may be NULL, for its value. */
bool syntax_setting_takes(const struct option *option, const char *next);

/* As in --device-split for GPUPOOL_DEVICE_SPLIT. */
struct text syntax_flag_for(const struct option *option);

bool syntax_takes_setting(const struct verb *verb, const struct option *option);

/* Whether help and completion offer the setting. */
bool syntax_offers_setting(const struct verb *verb, const struct option *option);

/* The default that holds under the verb. */
const char *syntax_default(const struct verb *verb, const struct option *option);
