#include "report/io/json.h"

#include "report/io/utf8.h"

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

static void put_quoted(const struct json *json, const unsigned char *text)
{
    FILE *stream = json->stream;
    fputc('"', stream);
    while (*text) {
        size_t length = utf8_character_length(text);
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
