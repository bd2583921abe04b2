#include "command/syntax.h"

#include "base/prefix.h"

#include <ctype.h>
#include <string.h>

const struct verb *syntax_verb(const struct verb *verbs, const char *name)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (strcmp(name, verb->name) == 0)
            return verb;
    return NULL;
}

static bool is_named(const char *word, const char *name)
{
    return strcspn(word, "=") == strlen(name) && starts_with(word, name);
}

const struct flag *syntax_own_flag(const struct verb *verb, const char *word)
{
    for (const struct flag *flag = verb->flags; flag->name; flag++)
        if (is_named(word, flag->name) ||
            (flag->letter && word[0] == '-' && word[1] == flag->letter))
            return flag;
    return NULL;
}

struct text syntax_flag_for(const struct option *option)
{
    struct text flag = {.chars = "--"};
    char *out = flag.chars + 2;
    for (const char *at = option->name + strlen(OPTION_PREFIX); *at; at++)
        *out++ = (char)(*at == '_' ? '-' : tolower(*at));
    return flag;
}

const struct option *syntax_setting(const char *word)
{
    for (const struct option *option = option_table; option->name; option++)
        if (is_named(word, syntax_flag_for(option).chars))
            return option;
    return NULL;
}

/* Of a switch's other spellings, true, false and yes are programs. */
bool syntax_setting_takes(const struct option *option, const char *next)
{
    return !option_is_switch(option) || (next && parse_word(next, "on|off|1|0") >= 0);
}

static const struct main_setting *main_setting(const struct verb *verb, const struct option *option)
{
    for (const struct main_setting *setting = verb->main_settings; setting->flag; setting++)
        if (strcmp(setting->flag, syntax_flag_for(option).chars) == 0)
            return setting;
    return NULL;
}

bool syntax_takes_setting(const struct verb *verb, const struct option *option)
{
    if (verb->ignores && parse_word(syntax_flag_for(option).chars, verb->ignores) >= 0)
        return false;
    return verb->settings == ALL_SETTINGS ||
           (verb->settings == REPLAYED_SETTINGS && option->is_replayed) ||
           main_setting(verb, option);
}

/* The flag of GPUPOOL_HELP would be mistaken for the command's own --help. */
bool syntax_offers_setting(const struct verb *verb, const struct option *option)
{
    return syntax_takes_setting(verb, option) && strcmp(option->name, OPTION_PREFIX "HELP") != 0;
}

const char *syntax_default(const struct verb *verb, const struct option *option)
{
    const struct main_setting *setting = main_setting(verb, option);
    return setting && setting->default_text ? setting->default_text : option->default_text;
}
