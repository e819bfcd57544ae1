/* Lists of clues. */
#include "faultline/clue.h"

void fl_clues_add(fl_clues *clues, struct fl_clue clue)
{
	clue.file = fl_arena_strdup(&clues->arena, clue.file);
	clue.reason = fl_arena_strdup(&clues->arena, clue.reason);
	FL_PUSH(clues->all, clue);
}

void fl_clues_free(fl_clues *clues)
{
	free(clues->all.items);
	fl_arena_free(&clues->arena);
	*clues = (fl_clues){0};
}

const char *fl_technique_name(enum fl_technique technique)
{
	static const char *const names[FL_TECHNIQUE_COUNT] = {"trace",     "logs",  "bisection", "checkpoints",
	                                                      "diagnosis", "slice", "ranking"};
	return names[technique];
}
