/* What is intended at a boundary whose contents are not known: typed values, and relations that must hold. */
#pragma once

#include "compare/compare.h"

enum relation_kind {
	RELATION_ROWS,
	RELATION_SUM,
	RELATION_RANGE,
	RELATION_UNIQUE,
	RELATION_NOT_NULL,
	RELATION_COLUMNS,
	RELATION_CHECK
};

typedef struct fl_intent {
	enum relation_kind kind;
	const struct fl_ini_entry *entry;
	fl_strings columns; /* of a kept sum, the second is its name in the stage's input */
	double low, high;
	enum { FIXED_BOUNDS, AS_IN_INPUT, AT_MOST_INPUT, AT_LEAST_INPUT } bounds;
} fl_intent;
void fl_intent_free(fl_intent *intent);

bool fl_is_relation_key(const char *key);
/* `entry` must outlive the result. The error does not say where the entry is. */
FL_MUST_USE fl_error *fl_intent_parse(fl_intent *out, const struct fl_ini_entry *entry);
/* "3,842 rows", "order_id unique". */
void fl_intent_describe(const fl_intent *intent, fl_buf *out);

/* Appends a number with as many decimals as it needs, and no fewer than two if it needs any. */
void fl_buf_add_typed_number(fl_buf *out, double value);

/* One end of a stage. */
struct stage_end {
	struct named_file file;     /* an input's path may be NULL */
	const compare_rules *rules; /* by which it is read */
	fl_survey *survey;          /* made when it is first needed */
};

/* A boundary under test, with the one before it. */
typedef struct intent_subject {
	fl_task *task;
	const char *folder; /* where a check runs */
	const char *const *env;
	const char *stage;
	double time_limit;
	struct stage_end input, output;
} intent_subject;
void intent_subject_free(intent_subject *subject);
/* Sees to it that `end`, which is one of the subject's, has its survey. */
FL_MUST_USE fl_error *fl_subject_survey(const intent_subject *subject, struct stage_end *end);

/* If the intent does not hold, makes `finding` a mismatch that says how. */
FL_MUST_USE fl_error *fl_intent_test(const fl_intent *intent, intent_subject *subject, fl_finding *finding);

/* A program that reports values and no rows has them kept in a file with this ending. */
#define VALUES_SUFFIX ".values.json"
