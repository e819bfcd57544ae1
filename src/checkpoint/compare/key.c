/* Choosing the columns that say which observed row an intended one became. */
#include "comparison.h"

/* In fewer rows than this, a column is too easily unique by chance. */
#define CONVINCING_ROWS 20

static int compare_hashes(const void *a, const void *b)
{
	return FL_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* How many distinct values the columns take in the sample, leaving out the one at `without`. */
static size_t count_distinct(const struct profile *side, const column_list *columns, size_t without)
{
	size_t rows = side->sample.count / SAMPLE_WIDTH;
	FL_AUTO_FREE uint64_t *hashes = fl_alloc(rows + 1, sizeof(*hashes));
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < columns->count; i++)
			hashes[row] += i == without ? 0 : side->sample.items[row * SAMPLE_WIDTH + columns->items[i]];
	}
	qsort(hashes, rows, sizeof(*hashes), compare_hashes);
	size_t distinct = 0;
	for (size_t row = 0; row < rows; row++)
		distinct += !row || hashes[row] != hashes[row - 1];
	return distinct;
}

/* A key's values must hash alike on both sides, which numbers under a tolerance do not. */
static bool is_exact(const comparison *c, size_t column)
{
	struct column_profile intended = fl_profile_column(&c->sides[INTENDED], column);
	struct column_profile observed = fl_profile_column(&c->sides[OBSERVED], column);
	if (!intended.present || !observed.present)
		return false;
	if (intended.fractional || observed.fractional)
		return false;
	return !c->rules->has_tolerance || !intended.numbers || intended.checksum == observed.checksum ||
	       fl_name_is_identifier(fl_column_name(&c->sides[INTENDED], column));
}

static bool is_unchanged(const comparison *c, size_t column)
{
	return fl_profile_column(&c->sides[INTENDED], column).checksum ==
	       fl_profile_column(&c->sides[OBSERVED], column).checksum;
}

/* The columns that came through unchanged, if there are any; otherwise all exact ones. */
static void list_candidates(const comparison *c, column_list *out)
{
	const struct profile *side = &c->sides[INTENDED];
	for (int pass = side->rows != c->sides[OBSERVED].rows; pass < 2; pass++) {
		out->count = 0;
		FL_EACH (column, side->order) {
			if (*column < SAMPLE_WIDTH && is_exact(c, *column) && (pass || is_unchanged(c, *column)))
				FL_PUSH(*out, *column);
		}
		if (count_distinct(side, out, FL_NONE) > 1)
			return;
	}
}

static bool choose_single(comparison *c, const column_list *candidates, size_t rows)
{
	const struct profile *side = &c->sides[INTENDED];
	for (int pass = 0; pass < 2; pass++) {
		FL_EACH (column, *candidates) {
			bool is_plausible = pass ? rows >= CONVINCING_ROWS &&
			                               (column == candidates->items || !fl_profile_column(side, *column).numbers)
			                         : fl_name_is_identifier(fl_column_name(side, *column));
			if (is_plausible && count_distinct(side, &(column_list){column, 1, 1}, FL_NONE) == rows) {
				FL_PUSH(c->key, *column);
				return true;
			}
		}
	}
	return false;
}

/* Tables start with their keys, so columns are taken from the left; then those that add nothing are dropped. */
static bool choose_several(comparison *c, const column_list *candidates, size_t rows)
{
	const struct profile *side = &c->sides[INTENDED];
	size_t distinct = FL_MIN(rows, (size_t)1);
	for (size_t i = 0; i < candidates->count && distinct < rows; i++) {
		FL_PUSH(c->key, candidates->items[i]);
		distinct = count_distinct(side, &c->key, FL_NONE);
	}
	for (size_t i = c->key.count; distinct == rows && i-- > 0;) {
		if (count_distinct(side, &c->key, i) == rows)
			memmove(c->key.items + i, c->key.items + i + 1, (--c->key.count - i) * sizeof(*c->key.items));
	}
	return distinct == rows && c->key.count;
}

static void use_declared(comparison *c)
{
	for (size_t i = 0; i < c->rules->key.count; i++) {
		size_t column = fl_schema_find(&c->schema, fl_span_of(c->rules->key.items[i]));
		if (!fl_profile_has(&c->sides[INTENDED], column) || !fl_profile_has(&c->sides[OBSERVED], column)) {
			/* A key that is set for the whole pipeline is gone after an aggregation. */
			c->key.count = 0;
			if (!c->sides[INTENDED].boundary.surroundings && c->sides[INTENDED].boundary.dialect.format != FORMAT_TEXT)
				fl_task_note(c->task,
				             "Not every boundary has the key column %s; a key is inferred where it is missing.",
				             c->rules->key.items[i]);
			return;
		}
		FL_PUSH(c->key, (uint32_t)column);
	}
}

void fl_comparison_choose_key(comparison *c)
{
	use_declared(c);
	if (c->key.count) {
		c->key_is_unique = true;
		return;
	}
	FL_AUTO_VEC column_list candidates = {0};
	list_candidates(c, &candidates);
	size_t rows = c->sides[INTENDED].sample.count / SAMPLE_WIDTH;
	c->key_is_unique = choose_single(c, &candidates, rows) || choose_several(c, &candidates, rows);
}
