/* What each run saw at each point of the program, within a bound on memory. */
#include "observations.h"

/* What a point costs, with the features that will be made of it. Each word of a set is later copied into two columns.
 */
#define POINT_COST 700
#define WORD_COST (3 * sizeof(uint64_t))

fl_observations *fl_observations_new(size_t memory)
{
	fl_observations *observations = FL_NEW(fl_observations);
	observations->memory = memory;
	return observations;
}

void fl_observations_free(fl_observations *observations)
{
	if (!observations)
		return;
	FL_EACH (point, observations->points) {
		for (size_t i = 0; i < OUTCOME_COUNT; i++)
			free(point->seen[i].words);
	}
	free(observations->points.items);
	free(observations->verdicts.items);
	fl_names_free(&observations->run_ids);
	fl_names_free(&observations->point_keys);
	fl_strings_free(&observations->notes);
	free(observations);
}

size_t fl_observed_run(fl_observations *observations, const char *id)
{
	size_t run = fl_names_add(&observations->run_ids, fl_span_of(id));
	if (run == observations->verdicts.count)
		FL_PUSH(observations->verdicts, FL_TEST_UNKNOWN);
	return run;
}

static size_t words_for_runs(const fl_observations *observations)
{
	return observations->verdicts.count / 64 + 1;
}

size_t fl_observed_point(fl_observations *observations, const struct question *question)
{
	FL_SCOPED(fl_buf) key = {0};
	fl_buf_printf(&key, "%s%c%s%c%s%c%u %d", question->file, 0, question->name, 0, question->other, 0, question->line,
	              question->kind);
	size_t number = fl_names_find(&observations->point_keys, fl_buf_span(&key));
	if (number != FL_NONE)
		return number;
	size_t sets = (observations->points.count + 1) * 2 * words_for_runs(observations) * WORD_COST;
	if (observations->partial || observations->used + sets > observations->memory) {
		observations->partial = true;
		return FL_NONE;
	}
	observations->used += POINT_COST + key.size;
	number = fl_names_add(&observations->point_keys, fl_buf_span(&key));
	/* The key's own copy holds the three strings. */
	struct point point = {.question = *question};
	point.question.file = fl_names_at(&observations->point_keys, number);
	point.question.name = point.question.file + strlen(question->file) + 1;
	point.question.other = point.question.name + strlen(question->name) + 1;
	FL_PUSH(observations->points, point);
	return number;
}

void fl_observed(fl_observations *observations, size_t run, size_t point, enum outcome outcome)
{
	if (point == FL_NONE)
		return;
	struct run_set *set = &observations->points.items[point].seen[outcome];
	if (run / 64 >= set->count) {
		size_t count = words_for_runs(observations);
		set->words = fl_realloc(set->words, count, sizeof *set->words);
		memset(set->words + set->count, 0, (count - set->count) * sizeof *set->words);
		set->count = count;
	}
	set->words[run / 64] |= (uint64_t)1 << run % 64;
}

void fl_observations_note(fl_observations *observations, const char *format, ...)
{
	FL_SCOPED(fl_buf) text = {0};
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	if (!fl_strings_has(&observations->notes, fl_buf_str(&text)))
		fl_strings_add(&observations->notes, fl_buf_str(&text));
}
