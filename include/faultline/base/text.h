/* Borrowed spans of bytes, growing buffers and lists of strings. */
#pragma once

#include <stdarg.h>

#include "faultline/base/memory.h"

/* Borrowed bytes: not NUL-terminated, and they may hold NUL. */
typedef struct fl_span {
	const char *data;
	size_t size;
} fl_span;

#define FL_SPAN(literal) ((fl_span){"" literal, sizeof(literal) - 1})
/* The two arguments of printf's "%.*s". */
#define FL_SPAN_ARG(span) (int)(span).size, (span).data

/* NULL gives an empty span. */
static inline fl_span fl_span_of(const char *text)
{
	return text ? (fl_span){text, strlen(text)} : (fl_span){"", 0};
}
/* The first `size` bytes, or all. */
static inline fl_span fl_span_head(fl_span span, size_t size)
{
	return (fl_span){span.data, FL_MIN(size, span.size)};
}
/* What follows the first `offset` bytes; empty past the end. */
static inline fl_span fl_span_from(fl_span span, size_t offset)
{
	offset = FL_MIN(offset, span.size);
	return offset ? (fl_span){span.data + offset, span.size - offset} : span;
}
static inline bool fl_span_equal(fl_span a, fl_span b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
static inline bool fl_span_is(fl_span span, const char *text)
{
	return fl_span_equal(span, fl_span_of(text));
}
static inline bool fl_span_starts(fl_span span, const char *prefix)
{
	return fl_span_is(fl_span_head(span, strlen(prefix)), prefix);
}
static inline bool fl_span_ends(fl_span span, const char *suffix)
{
	size_t size = strlen(suffix);
	return span.size >= size && fl_span_is(fl_span_from(span, span.size - size), suffix);
}
/* If the span starts with `prefix`, steps over it. */
static inline bool fl_span_eat(fl_span *span, const char *prefix)
{
	if (!fl_span_starts(*span, prefix))
		return false;
	*span = fl_span_from(*span, strlen(prefix));
	return true;
}
/* Equality that ignores ASCII case. */
bool fl_span_is_nocase(fl_span span, const char *text);
/* Without ASCII white space at either end. */
fl_span fl_span_trim(fl_span span);
/* The offset of the first or last `needle`, or FL_NONE. */
#define FL_NONE SIZE_MAX
size_t fl_span_find(fl_span span, const char *needle);
size_t fl_span_rfind(fl_span span, const char *needle);
static inline bool fl_span_has(fl_span span, const char *needle)
{
	return fl_span_find(span, needle) != FL_NONE;
}
/* Splits around the first `separator`. Without one, returns false and sets nothing. Either part may be NULL. */
bool fl_span_cut(fl_span span, const char *separator, fl_span *before, fl_span *after);
/* Takes the next field off `rest`; false when it is used up. A closing separator yields no empty field. */
bool fl_span_next(fl_span *rest, char separator, fl_span *field);
/* As fl_span_next for lines, without the LF or CRLF. */
bool fl_span_next_line(fl_span *rest, fl_span *line);
/* How many lines fl_span_next_line would give. */
size_t fl_span_count_lines(fl_span text);
/* True only if the whole span is one decimal number in range. */
bool fl_span_to_u64(fl_span span, uint64_t *out);
bool fl_span_to_i64(fl_span span, int64_t *out);
bool fl_span_to_double(fl_span span, double *out);
/* "250ms", "5s", "1.5m", "2h", "1d" or bare seconds. */
bool fl_span_to_seconds(fl_span span, double *out);
/* "FILE:LINE", with a file and a line from 1. */
bool fl_span_to_place(fl_span span, fl_span *file, uint32_t *line);
FL_NONNULL_RESULT char *fl_span_dup(fl_span span);
/* A fast 64-bit hash. It is not stable between releases: never store it. */
uint64_t fl_hash(fl_span span, uint64_t seed);

/* String equality; NULL equals only NULL. */
static inline bool fl_str_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}
/* True if `text` is in a NULL-terminated array, which may itself be NULL. */
bool fl_str_among(const char *text, const char *const *texts);

/* "" for 1, else "s". */
static inline const char *fl_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
/* "3,842", valid until the enclosing block ends. */
#define FL_GROUPED(number) fl_group_digits((char[32]){0}, number)
const char *fl_group_digits(char out[static 32], int64_t number);

/* Growing bytes, NUL-terminated once anything was added. All zeroes is an empty buffer. */
typedef struct fl_buf {
	char *data;
	size_t size;
	size_t capacity;
} fl_buf;

/* Makes room for `extra` more bytes and returns where they go; fl_buf_resize then counts those written. */
FL_NONNULL_RESULT char *fl_buf_reserve(fl_buf *buf, size_t extra);
void fl_buf_resize(fl_buf *buf, size_t size);
void fl_buf_add(fl_buf *buf, fl_span span);
void fl_buf_puts(fl_buf *buf, const char *text);
void fl_buf_putc(fl_buf *buf, char byte);
FL_PRINTF(2, 3) void fl_buf_printf(fl_buf *buf, const char *format, ...);
FL_PRINTF(2, 0) void fl_buf_vprintf(fl_buf *buf, const char *format, va_list arguments);
/* Appends `text` with `with` in place of each `what`, which must not be empty. True if there was one. */
bool fl_buf_add_replaced(fl_buf *buf, fl_span text, const char *what, const char *with);
/* Appends `word` quoted so that a POSIX shell reads it as one literal word. */
void fl_buf_add_quoted(fl_buf *buf, const char *word);
static inline fl_span fl_buf_span(const fl_buf *buf)
{
	return (fl_span){buf->data ? buf->data : "", buf->size};
}
static inline const char *fl_buf_str(const fl_buf *buf)
{
	return buf->data ? buf->data : "";
}
/* Hands over the text and leaves the buffer empty. */
FL_NONNULL_RESULT char *fl_buf_take(fl_buf *buf);
void fl_buf_free(fl_buf *buf);

/* Owned strings. Once one was added, `items` ends with NULL and serves as an argv. All zeroes is an empty list. */
typedef struct fl_strings {
	char **items;
	size_t count;
	size_t capacity;
} fl_strings;

void fl_strings_add(fl_strings *list, const char *text);
/* Takes `text`. */
void fl_strings_take(fl_strings *list, char *text);
/* Adds each of a NULL-terminated array, which may itself be NULL. */
void fl_strings_extend(fl_strings *list, const char *const *texts);
bool fl_strings_has(const fl_strings *list, const char *text);
void fl_strings_sort(fl_strings *list);
void fl_strings_free(fl_strings *list);
static inline const char *const *fl_strings_argv(const fl_strings *list)
{
	static const char *const none[] = {NULL};
	return list->items ? (const char *const *)list->items : none;
}
/* A NULL-terminated array, valid until the enclosing block ends: FL_ARGV("git", "status"). */
#define FL_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})
/* The words as a user would type them into a shell. */
FL_NONNULL_RESULT char *fl_shell_join(const char *const *argv);
/* Splits at blanks, honouring quotes and backslashes and expanding nothing. False if a quote is left open. */
bool fl_shell_split(const char *line, fl_strings *words);
