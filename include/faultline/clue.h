/*
 * A clue is what one technique says about one line. It is all that the analyses know of each other: the ranking fuses
 * clues, a bisection weighs commits by them, Source marks them and the report lists them.
 */
#pragma once

#include "faultline/base.h"

enum fl_technique {
	FL_BY_TRACE,      /* an application frame; the fault has strength 1, callers less */
	FL_BY_LOGS,       /* the logging call of the entry that diverged */
	FL_BY_BISECTION,  /* a line that the first bad commit changed; strength 1 in a minimal hunk */
	FL_BY_CHECKPOINT, /* a line of the first mismatching stage; strength 1 if it names the explanation's column or value
	                   */
	FL_BY_DIAGNOSIS,  /* a condition of a diagnosis */
	FL_BY_SLICE,      /* in the backward slice */
	FL_BY_RANKING,    /* a top suspect */
	FL_TECHNIQUE_COUNT,
};

struct fl_clue {
	enum fl_technique technique;
	const char *file; /* relative to the project where it lies in it */
	uint32_t line;
	double strength;    /* above 0, at most 1 */
	const char *reason; /* a phrase about the line: "raised KeyError" */
};

/* All zeroes is an empty list. */
typedef struct fl_clues {
	FL_VEC(struct fl_clue) all;
	fl_arena arena;
} fl_clues;

/* Copies the clue's strings. */
void fl_clues_add(fl_clues *clues, struct fl_clue clue);
void fl_clues_free(fl_clues *clues);
/* "trace", "logs", "bisection", "checkpoints", "diagnosis", "slice" or "ranking". */
const char *fl_technique_name(enum fl_technique technique);
