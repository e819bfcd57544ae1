/* The Timeline pane's state, shared by its files. */
#pragma once

#include "../pane.h"
#include "faultline/log.h"

/* Rows under an entry: its unfolded lines and fields, or what healthy requests did there. */
struct insert {
	uint32_t serial;
	size_t after; /* the entry's row in the answer; FL_NONE while it is filtered out */
	bool is_expectation;
	ui_lines lines;
};

/* A question that owns its texts. All zeroes asks for all entries. */
typedef struct fl_log_question kept_question;
void kept_question_set(kept_question *kept, const struct fl_log_question *question);
void kept_question_free(kept_question *kept);

struct timeline_pane {
	fl_timeline *evidence; /* as the verb put it */
	fl_timeline *shown;    /* that, or the answer to the pane's own question */
	fl_log_reader *reader; /* of `shown` */

	kept_question question;
	kept_question before_list; /* what leaving the summary or the failing requests goes back to */
	bool own_question;         /* it is not the evidence's */
	bool chosen;               /* by the user */
	bool ask_again;            /* newer evidence came while it was being answered */
	bool go_home;              /* once it is */

	FL_VEC(struct insert) inserts; /* by `after` */
	size_t inserted_rows;
	uint32_t *templates; /* for the summary: their numbers, commonest first */
	int name_width;
};

/* What a row shows: the answer's row `row` or, if `insert` is set, line `line` under it. */
struct row_place {
	size_t row;
	const struct insert *insert;
	size_t line;
};

static inline enum fl_log_view timeline_view_kind(const struct timeline_pane *pane)
{
	enum fl_log_view kind = pane->shown ? fl_timeline_answer(pane->shown)->question.view : FL_VIEW_ENTRIES;
	return kind == FL_VIEW_DIVERGENCE ? FL_VIEW_ENTRIES : kind;
}

/* timeline_rows.c */
size_t timeline_row_count(const struct view *view);
struct row_place timeline_place(const struct timeline_pane *pane, size_t index);
/* The pane's row for a row of the answer, or for the first one at or after a position. */
size_t timeline_index_of(const struct timeline_pane *pane, size_t row);
size_t timeline_index_near(const struct view *view, size_t position);
/* The position of the entry that a row stands for; FL_NONE for a file or a template. */
size_t timeline_position(const struct timeline_pane *pane, size_t index);
size_t timeline_home(const struct view *view);
/* Takes a reference to a new answer, and lays its rows out. */
void timeline_show(struct view *view, const fl_timeline *answer);
/* Unfolds or folds the entry at a row. */
void timeline_toggle(struct view *view, size_t index);
void timeline_drop_inserts(struct timeline_pane *pane);

/* timeline_ask.c */
/* Replaces the pane's question by a copy of this one, and answers it: at once if that is quick. */
void timeline_ask(struct view *view, const struct fl_log_question *question);
void timeline_take_evidence(struct view *view, const fl_timeline *evidence);
void timeline_search(struct view *view, const struct query *query, size_t from, bool backwards);

/* timeline_format.c */
void timeline_format_row(const struct view *view, size_t index, ui_line *out);
void timeline_header(const struct view *view, ui_lines *out);
void timeline_remark(const struct view *view, ui_line *out);
/* The lines for an unfolded entry, and for what healthy requests did. */
void timeline_details(const struct timeline_pane *pane, size_t position, ui_lines *out);
void timeline_expectation(const struct fl_log_divergence *divergence, ui_lines *out);
/* The width for the logs' names, or 0 if they would all be the same. */
int timeline_name_width(const struct timeline_pane *pane);
