/*
 * One pass over a list, from its end to its start, deleting what it can. It finds each needed part by a binary search
 * for the longest run before the last one that can go. Going backwards drops uses before their definitions, and
 * leaves the positions of everything still to be tried as they were.
 *
 * It offers its next cut and accepts a verdict. It is a plain value, so a copy can look ahead.
 */
#pragma once

#include "faultline/base.h"

/* The parts from `from` up to, but without, `to`. */
struct fl_cut {
	size_t from;
	size_t to;
};

struct fl_sweep {
	size_t end;     /* parts from here on are settled */
	size_t step;    /* how many to try next, while nothing is blocked */
	size_t blocked; /* cutting from here to `end` is known to lose the failure; or FL_NONE */
	size_t run;     /* parts deleted since the last needed one */
};

/* `step` is the size of the first cut. */
struct fl_sweep fl_sweep_start(size_t count, size_t step);
/* False when the pass is over. */
bool fl_sweep_next(const struct fl_sweep *sweep, struct fl_cut *out);
/* The verdict on the cut that fl_sweep_next offers. */
void fl_sweep_accept(struct fl_sweep *sweep, bool still_fails);

/* Runs tests, several at once, and remembers their verdicts by the candidate's bytes. All but the first four start as
 * 0. */
typedef struct fl_trials {
	fl_task *task;
	size_t jobs;
	fl_error *(*test)(void *user, fl_span candidate, size_t worker, bool *fails);
	void *user;
	fl_names seen;
	FL_VEC(bool) verdicts;
} fl_trials;
void fl_trials_free(fl_trials *trials);

/* What a sweep works on. */
struct fl_cutter {
	/* Appends the candidate that results from a cut. */
	void (*build)(void *user, struct fl_cut cut, fl_buf *out);
	/* The cut still fails: make it for good. */
	fl_error *(*commit)(void *user, struct fl_cut cut, fl_span candidate);
	void *user;
	bool singly; /* cuts are of one part each, and the first that succeeds ends the sweep */
};

/* Drives a sweep to its end. Spare jobs try the cuts that come next if the present one is refused. */
FL_MUST_USE fl_error *fl_sweep_run(fl_trials *trials, struct fl_sweep sweep, const struct fl_cutter *cutter);
