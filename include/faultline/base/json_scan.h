/*
 * A tolerant JSON scanner for log lines and rows. It builds nothing: values are spans of the input, so numbers keep
 * every digit. It accepts NaN, Infinity, huge integers, raw control characters and invalid UTF-8. A nested value is
 * only checked for balance until it is scanned itself.
 */
#pragma once

#include "faultline/base/text.h"

/* A value nested deeper than this is malformed. */
#define FL_SCAN_DEPTH_LIMIT 512

enum fl_scan_type { FL_SCAN_NULL, FL_SCAN_BOOL, FL_SCAN_NUMBER, FL_SCAN_STRING, FL_SCAN_ARRAY, FL_SCAN_OBJECT };

struct fl_scan_value {
	enum fl_scan_type type;
	bool escaped; /* a string that holds a backslash */
	fl_span text; /* as written: a string without its quotes, a container with its brackets */
};

/* A position among the members of an object or the elements of an array. */
typedef struct fl_scan {
	const char *at; /* past the closing bracket once `closed` */
	const char *end;
	char closer;
	bool started;
	bool closed; /* the end was reached; if scanning stops without it, the text is malformed or cut short */
} fl_scan;

/* Starts on the object or array that `text` begins with, after white space. False if it begins with neither. */
bool fl_scan_open(fl_scan *scan, fl_span text);
/* The next member of an object, or the next element of an array. False at the end, or at what is malformed. */
bool fl_scan_member(fl_scan *scan, struct fl_scan_value *key, struct fl_scan_value *value);
bool fl_scan_element(fl_scan *scan, struct fl_scan_value *value);
/* True if the container was closed and only white space follows it. */
bool fl_scan_complete(const fl_scan *scan);

/* Takes one value of any type off the front of `rest`. */
bool fl_scan_take(fl_span *rest, struct fl_scan_value *value);
/* The first member of `object` with that key. */
bool fl_scan_find(fl_span object, const char *key, struct fl_scan_value *value);

/* Appends a string's contents with the escapes undone. A lone surrogate gives U+FFFD; an unknown escape is kept. */
void fl_buf_add_unescaped(fl_buf *buf, fl_span text);
/* A value's text. If there are escapes to undo, it replaces the contents of `scratch` and points there. */
fl_span fl_scan_text(const struct fl_scan_value *value, fl_buf *scratch);
