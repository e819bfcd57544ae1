/* Regular expressions: PCRE2 over bytes, with JIT and match limits. Matching is thread-safe. */
#pragma once

#include "faultline/base/error.h"
#include "faultline/base/text.h"

#define FL_PATTERN_GROUPS 32

typedef struct fl_pattern fl_pattern;

enum fl_pattern_flags {
	FL_PATTERN_NOCASE = 1,
	FL_PATTERN_LITERAL = 2, /* plain text, not an expression */
	FL_PATTERN_LINES = 4,   /* ^ and $ match at each line */
	FL_PATTERN_UTF8 = 8,    /* characters, not bytes; invalid UTF-8 in the subject matches nothing */
};

/* A bad expression is FL_EUSAGE, with the offset and the cause. */
FL_MUST_USE fl_error *fl_pattern_new(fl_pattern **out, const char *expression, unsigned flags);
void fl_pattern_free(fl_pattern *pattern);
FL_DEFINE_AUTO(fl_pattern)

/*
 * Searches `text`. groups[0] gets the whole match and groups[n] group n, up to `group_count`; one that took no part
 * has NULL data. Reaching a match limit counts as no match.
 */
bool fl_pattern_match(const fl_pattern *pattern, fl_span text, fl_span *groups, size_t group_count);
/* The number of a named group, or 0. */
size_t fl_pattern_group(const fl_pattern *pattern, const char *name);

/* A constant expression, compiled at its first use: fl_pattern_match(FL_PATTERN("^at (.*)"), line, groups, 2). */
#define FL_PATTERN(literal)                       \
	({                                            \
		static fl_pattern *_Atomic compiled_;     \
		fl_pattern_constant(&compiled_, literal); \
	})
FL_NONNULL_RESULT const fl_pattern *fl_pattern_constant(fl_pattern *_Atomic *slot, const char *expression);
