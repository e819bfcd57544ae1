/* What --deep found, reduced to a few numbers a line, and how the server is asked for it. */
#pragma once

#include "faultline/rank.h"

/* All numbers are from 0 to 1. */
struct watched_line {
	const char *file;
	uint32_t line;
	double odd_value;    /* the best Ochiai score of a fact about a value here, such as "`limit` is zero" */
	double odd_type;     /* the same among facts about the type of a value that the line reads */
	double surprise;     /* the same, but lower where few passing tests came here at all */
	double cleared;      /* the share of failing tests that ran it only before an assertion that held */
	const char *finding; /* the oddest fact in words, or NULL */
};

struct mutated_line {
	const char *file;
	uint32_t line;
	uint32_t mutants;
	/*
	 * Of the best mutant: the share of failing tests that pass or get nearer, over one more than the passing tests it
	 * breaks. Edits are to an expression, cuts skip code, and undoing restores the baseline's text.
	 */
	double by_edit, by_cut, by_undoing;
	double repair;       /* above 0 if a mutant passes all and breaks none; the more it could have broken, the higher */
	const char *finding; /* the best of those in words, or NULL */
};

struct fl_experiments {
	FL_VEC(struct watched_line) watched;
	FL_VEC(struct mutated_line) mutated;
	bool out_of_budget;
	const char *obstacle; /* why none could be made, in a sentence; or NULL */
	fl_arena arena;
};

/* Add the server's records. Mutants are tried on `tried` of the `failing` tests. */
void fl_experiments_add_watched(fl_experiments *experiments, const json_t *record);
void fl_experiments_add_mutated(fl_experiments *experiments, const json_t *record, size_t tried, size_t failing);
/* Appends a sentence on what was tried. */
void fl_experiments_summarise(const fl_experiments *experiments, fl_strings *notes);
fl_experiments *fl_experiments_copy(const fl_experiments *experiments);
json_t *fl_experiments_save(const fl_experiments *experiments);
fl_experiments *fl_experiments_load(const json_t *saved);

/* The document that the server reads (see plan.py), without its paths. Its targets are the ranking's best lines. */
json_t *fl_experiments_plan(const struct fl_experiment_plan *plan, const fl_ranking *ranking,
                            const fl_project *project);

/* A member that is a count, or a number from 0 to 1; 0 if it is anything else. */
uint32_t fl_stored_count(const json_t *object, const char *key);
double fl_stored_share(const json_t *object, const char *key);
