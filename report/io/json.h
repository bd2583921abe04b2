/* Writing JSON. A key is NULL for the elements of an array, and for the outermost value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The caller sets `stream` and `is_in_page`, and zeroes the rest. */
struct json {
    FILE *stream;
    bool is_in_page; /* one line, with no < that could end an HTML script */
    int depth;
    bool has_members; /* the innermost open object or array does */
};

/* `bracket` is one of {, [, ] and }. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* NULL is written as null, and each byte that is not UTF-8 as U+FFFD. */
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, uint64_t number);
void json_number_or_null(struct json *json, const char *key, uint64_t number, bool is_known);
void json_boolean(struct json *json, const char *key, bool value);

/* A string of hexadecimal digits: many readers would round a number this large. */
void json_address(struct json *json, const char *key, uint64_t address);
