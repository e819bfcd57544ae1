/* What the user has written into the case: notes, marks, hypotheses with what was observed, and the cause. */
#pragma once

#include "faultline/case.h"

enum fl_note_kind {
	FL_NOTE_REMARK,
	FL_NOTE_MARK,
	FL_NOTE_HYPOTHESIS,
	FL_NOTE_OBSERVATION,
	FL_NOTE_CAUSE,
	FL_NOTE_KIND_COUNT
};

/* Any string may be NULL. */
struct fl_note {
	enum fl_note_kind kind;
	const char *text;
	const char *file;
	uint32_t line;
	const char *prediction; /* of a hypothesis */
	size_t hypothesis;      /* its number from 1; for an observation, that of the one it is about */
	const char *verdict;    /* of an observation: "supported", "refuted" or "inconclusive" */
	const char *time;       /* RFC 3339 */
};

/* The data of FL_NOTEBOOK. Notes are only ever added, so two instances can write to one case. */
typedef struct fl_notebook {
	FL_VEC(struct fl_note) notes; /* oldest first */
	size_t hypotheses;
	fl_arena arena;
} fl_notebook;

/* Adds the note, with the time, and saves it. */
FL_MUST_USE fl_error *fl_notebook_add(fl_case *c, fl_task *task, struct fl_note note);
/* The newest statement of the cause, or NULL. `notebook` may be NULL. */
const struct fl_note *fl_notebook_cause(const fl_notebook *notebook);
/* The verdict of a hypothesis's newest observation, or "open". */
const char *fl_notebook_verdict(const fl_notebook *notebook, size_t hypothesis);

/* One line of the notebook as people read it, with each observation under its hypothesis. */
typedef void fl_notebook_line(void *user, const struct fl_note *note, const char *label, const char *text);
void fl_notebook_lines(const fl_notebook *notebook, fl_notebook_line *take, void *user);
