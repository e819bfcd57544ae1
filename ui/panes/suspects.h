/* What the two files of the Suspects view share, and the heat that it lends to Source. */
#pragma once

#include "../pane.h"
#include "faultline/rank.h"

enum suspect_row_kind {
	SUSPECT_ROW,   /* a line, a block of tied lines, a function or a file */
	MEMBER_ROW,    /* the rest are unfolded below one: a line of its block, */
	TEST_ROW,      /* a test that ran it, */
	ASSERTION_ROW, /* how that failed, */
	RERUN_ROW,     /* and the command that runs it alone */
};

struct suspect_row {
	enum suspect_row_kind kind;
	size_t rank; /* a row of `order` */
	const struct fl_test *test;
};

struct suspects {
	const fl_ranking *ranking;
	const fl_test_run *run;
	enum fl_formula formula;
	enum fl_grouping grouping;
	bool chosen;          /* by the user's keys, so a new ranking's options no longer decide */
	fl_rank_view order;   /* as listed */
	fl_rank_view by_line; /* for the heat */
	FL_VEC(struct suspect_row) rows;
	FL_VEC(uint64_t) unfolded;
	const struct fl_suspect *marked; /* the line that another pane is on */
};

/* Tells a suspect from the others in its grouping, in this ranking and the next. */
uint64_t suspects_key(const struct suspects *suspects, size_t rank);
bool suspects_unfolded(const struct suspects *suspects, size_t rank);
/* The tests that ran a row's line or block, failing ones first. */
void suspects_tests(const struct suspects *suspects, size_t rank, fl_test_list *out);

void suspects_format_row(const struct view *view, size_t row, ui_line *out);
void suspects_header(const struct view *view, ui_lines *out);
void suspects_footer(const struct view *view, ui_lines *out);
void suspects_remark(const struct view *view, ui_line *out);
void suspects_copy_row(const struct view *view, size_t row, fl_buf *out);

/* For any view: adds one cell that shows how suspect a line is, by the formula that Suspects is using. */
void suspects_add_heat(const struct view *view, const char *file, uint32_t line, ui_line *out);
