#include "command/completion.h"

#include <stdio.h>
#include <string.h>

extern const char completion_for_bash[], completion_for_zsh[];

/* What the words before the last one amount to. */
struct position {
    const char *awaiting; /* a flag whose value is the last word; or NULL */
    char **first_operand; /* or NULL */
    bool flags_ended;
};

static void offer(const char *word, const char *description)
{
    printf("%s:", word);
    for (const char *at = description; *at; at++)
        putchar(*at == '\n' ? ' ' : *at);
    putchar('\n');
}

static void offer_verbs(const struct verb *verbs, const char *typed)
{
    puts("words");
    for (const struct verb *verb = verbs; verb->name; verb++)
        offer(verb->name, verb->summary);
    if (typed[0] == '-') {
        offer("--help", "Lists the commands.");
        offer("--version", "Prints the version.");
    }
}

static void offer_flags(const struct verb *verb)
{
    puts("words");
    for (const struct flag *flag = verb->flags; flag->name; flag++)
        offer(flag->name, flag->help);
    for (const struct option *option = option_table; option->name; option++)
        if (syntax_offers_setting(verb, option))
            offer(syntax_flag_for(option).chars, option->help);
    offer("--help", "Describes this command.");
    if (verb->settings != MAIN_SETTINGS)
        offer("--help-all", "Lists every setting that this command takes.");
}

/* `value` is as the help shows it, or NULL. */
static void offer_values(const char *value)
{
    bool is_file = value && parse_word(value, "path|file|prefix") >= 0;
    puts(is_file ? "files" : "words");
    if (!value || !strchr(value, '|'))
        return;
    for (const char *at = value; *at; at++)
        putchar(*at == '|' ? '\n' : *at);
    putchar('\n');
}

static const char *value_of(const struct verb *verb, const char *word)
{
    const struct flag *flag = syntax_own_flag(verb, word);
    const struct option *option = syntax_setting(word);
    if (flag)
        return flag->value;
    return option && syntax_takes_setting(verb, option) ? option_syntax(option) : NULL;
}

static bool takes_next_word(const struct verb *verb, const char *word, const char *next)
{
    bool has_value = word[1] == '-' ? strchr(word, '=') != NULL : word[2] != '\0';
    if (has_value || !value_of(verb, word) || strncmp(next, "--", 2) == 0)
        return false;
    return syntax_own_flag(verb, word) || syntax_setting_takes(syntax_setting(word), next);
}

static struct position find_position(const struct verb *verb, char **words, char **last)
{
    struct position position = {0};
    for (char **at = words; at < last; at++) {
        if (position.flags_ended || (*at)[0] != '-' || !(*at)[1]) {
            position.first_operand = position.first_operand ?: at;
            position.flags_ended |= verb->takes == A_PROGRAM;
        } else if (strcmp(*at, "--") == 0) {
            position.flags_ended = true;
        } else if (takes_next_word(verb, at[0], at[1]) && ++at == last) {
            position.awaiting = at[-1];
        }
    }
    return position;
}

/* `words` start with the verb. */
static void offer_arguments(const struct verb *verb, char **words, char **last)
{
    struct position position = find_position(verb, words + 1, last);
    bool is_flag = !position.flags_ended && (*last)[0] == '-';
    bool has_room = verb->takes == A_RECORD || !position.first_operand;
    if (position.awaiting)
        offer_values(value_of(verb, position.awaiting));
    else if (is_flag && strchr(*last, '='))
        offer_values(value_of(verb, *last));
    else if (!is_flag && verb->takes == A_PROGRAM)
        printf("program %td\n", (position.first_operand ?: last) - words + 1);
    else if (!is_flag && verb->takes != NO_OPERANDS && has_room)
        offer_values(verb->takes == A_SHELL ? SHELLS : "FILE");
    else if (!position.flags_ended)
        offer_flags(verb);
}

void completion_answer(const struct verb *verbs, char **words)
{
    if (!words[0])
        return;
    char **last = words;
    while (last[1])
        last++;
    const struct verb *verb = syntax_verb(verbs, words[0]);
    if (last == words)
        offer_verbs(verbs, *last);
    else if (verb)
        offer_arguments(verb, words, last);
}

int verb_completion(const struct arguments *arguments)
{
    const char *const scripts[] = {completion_for_bash, completion_for_zsh};
    int shell = parse_word(arguments->operands[0], SHELLS);
    if (shell < 0) {
        log_to_stderr("the shell \"%.200s\" is not one of " SHELLS, arguments->operands[0]);
        return EXIT_USAGE;
    }
    fputs(scripts[shell], stdout);
    return EXIT_SUCCESS;
}
