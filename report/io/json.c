#include "report/io/json.h"

#include <inttypes.h>

static void start_line(const struct json *json)
{
    if (!json->is_in_page)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
}

static void start_member(struct json *json, const char *key)
{
    if (json->depth > 0 && json->has_members)
        fputc(',', json->stream);
    if (json->depth > 0)
        start_line(json);
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->has_members = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    start_member(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->has_members = false;
}

void json_close(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_members)
        start_line(json);
    fprintf(json->stream, "%c%s", bracket, json->depth == 0 ? "\n" : "");
    json->has_members = true;
}

/* The length of the valid UTF-8 character that starts here, or 0. */
static size_t character_length(const unsigned char *text)
{
    static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t more = 1U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    unsigned code = text[0] & 0x3FU >> more;
    for (size_t i = 1; i <= more; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[more] && code <= 0x10ffff && !is_surrogate ? more + 1 : 0;
}

static void put_quoted(const struct json *json, const unsigned char *text)
{
    FILE *stream = json->stream;
    fputc('"', stream);
    while (*text) {
        size_t length = character_length(text);
        if (length == 0 || *text < ' ' || (*text == '<' && json->is_in_page))
            fprintf(stream, "\\u%04x", length ? *text : 0xfffd);
        else if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fwrite(text, length, 1, stream);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

static void put_word(struct json *json, const char *key, const char *word)
{
    start_member(json, key);
    fputs(word, json->stream);
}

void json_string(struct json *json, const char *key, const char *text)
{
    put_word(json, key, text ? "" : "null");
    if (text)
        put_quoted(json, (const unsigned char *)text);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    start_member(json, key);
    fprintf(json->stream, "%" PRIu64, number);
}

void json_number_or_null(struct json *json, const char *key, uint64_t number, bool is_known)
{
    if (is_known)
        json_number(json, key, number);
    else
        put_word(json, key, "null");
}

void json_boolean(struct json *json, const char *key, bool value)
{
    put_word(json, key, value ? "true" : "false");
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    start_member(json, key);
    fprintf(json->stream, "\"0x%" PRIx64 "\"", address);
}
