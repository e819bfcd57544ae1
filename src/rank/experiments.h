/* What mutation experiments found, reduced to a few numbers a line. */
#pragma once

#include "faultline/rank.h"

struct line_result {
	const char *file;
	uint32_t line;
	uint32_t mutants;
	bool moves_failure; /* some mutant changes how a test fails, short of wrecking it */
	/*
	 * Of the best mutant: the share of failing tests that pass or get nearer, over one more than the passing tests it
	 * breaks. Edits are to an expression, cuts skip code, and undoing restores the baseline's text.
	 */
	double by_edit, by_cut, by_undoing;
	const char *finding; /* the best of those in words, or NULL */
};

struct fl_experiments {
	FL_VEC(struct line_result) lines;
	size_t failing, failing_tried; /* tests; known only while the experiments run */
	bool out_of_budget;
	const char *obstacle; /* why none could be made, in a sentence; or NULL */
	fl_arena arena;
};

/* Adds the server's record of one line. */
void fl_experiments_add(fl_experiments *experiments, const json_t *record);
/* Appends a sentence on what was tried. */
void fl_experiments_summarise(const fl_experiments *experiments, fl_strings *notes);
fl_experiments *fl_experiments_copy(const fl_experiments *experiments);
json_t *fl_experiments_save(const fl_experiments *experiments);
fl_experiments *fl_experiments_load(const json_t *saved);

/* The document that the server reads, without "roots" and "results": see plan.py. */
json_t *fl_experiments_plan(const struct fl_experiment_plan *plan, const fl_project *project);

/* A member that is a count, or 0 if it is anything else. */
uint32_t fl_stored_count(const json_t *object, const char *key);
