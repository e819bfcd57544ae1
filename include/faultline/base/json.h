/* Conveniences over jansson, for whole documents. */
#pragma once

#include <jansson.h>

#include "faultline/base/task.h"
#include "faultline/base/text.h"

/* A JSON string of any bytes: those that are not UTF-8 become U+FFFD. */
json_t *fl_json_span(fl_span text);
/* The same; null for NULL. */
json_t *fl_json_text(const char *text);
/* A real; null for NaN, and "inf" or "-inf" for the infinities. */
json_t *fl_json_number(double value);
/* An array of strings from a NULL-terminated array, which may be NULL. */
json_t *fl_json_texts(const char *const *texts);

/* An object's member; NULL, or 0, if it is absent or of another type. fl_json_get_number reads "inf" back. */
const char *fl_json_get_text(const json_t *object, const char *key);
int64_t fl_json_get_int(const json_t *object, const char *key);
double fl_json_get_number(const json_t *object, const char *key);
bool fl_json_get_bool(const json_t *object, const char *key);
/* Appends the strings of an array member. */
void fl_json_get_texts(const json_t *object, const char *key, fl_strings *out);

/* Appends a document with reals to 15 digits, and every character that a terminal could act on escaped. */
void fl_buf_add_json(fl_buf *buf, const json_t *value, bool indented);
/* Appends one quoted string by the same rules, for output too large to build as a document. */
void fl_buf_add_json_string(fl_buf *buf, fl_span text);
/* Reads a document as fl_text_read reads text. A syntax error names the file and line. */
FL_MUST_USE fl_error *fl_json_read(json_t **out, fl_task *task, const char *path, size_t limit);
