/* The results of mutation experiments: reading the server's records, storing them, and weighing them. */
#include <math.h>

#include "experiments.h"
#include "table.h"
#include "weights.h"

/* A mutant points at its line when it helps most failing tests and breaks nothing. */
#define CONVINCING_PROGRESS 0.6

void fl_experiments_free(fl_experiments *experiments)
{
	if (!experiments)
		return;
	free(experiments->lines.items);
	fl_arena_free(&experiments->arena);
	free(experiments);
}

static size_t count_effects(const json_t *mutant, const char *effect)
{
	const json_t *effects = json_object_get(mutant, "effects");
	size_t count = 0;
	for (size_t index = 0; index < json_array_size(effects); index++)
		count += fl_str_equal(json_string_value(json_array_get(effects, index)), effect);
	return count;
}

static double progress_of(const json_t *mutant, size_t failing)
{
	size_t helped =
		count_effects(mutant, "passed") + count_effects(mutant, "further") + count_effects(mutant, "closer");
	return (double)helped / (double)FL_MAX(failing, FL_MAX(helped, (size_t)1)) /
	       (1.0 + fl_stored_count(mutant, "broken"));
}

static void describe_failing(const json_t *mutant, size_t failing, size_t all_failing, fl_buf *out)
{
	size_t passed = count_effects(mutant, "passed");
	size_t further = count_effects(mutant, "further");
	size_t count = passed ? passed : further ? further : count_effects(mutant, "closer");
	const char *tried = failing < all_failing ? " tried" : "";
	if (count < failing)
		fl_buf_printf(out, "%zu of %zu failing tests%s", count, failing, tried);
	else if (count > 2)
		fl_buf_printf(out, "all %zu failing tests%s", count, tried);
	else
		fl_buf_printf(out, count == 2 ? "both failing tests%s" : "the failing test%s", tried);
	if (passed)
		fl_buf_puts(out, count == 1 ? " passes" : " pass");
	else
		fl_buf_printf(out, " get%s %s", count == 1 ? "s" : "", further ? "further" : "nearer the expected value");
}

/* "with `a <= b` for `a < b`, both failing tests pass and none of 20 others breaks". */
static const char *describe(fl_experiments *experiments, const json_t *mutant)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_printf(&text, "%.*s, ", FL_SPAN_ARG(fl_span_of(fl_json_get_text(mutant, "change"))));
	describe_failing(mutant, experiments->failing_tried, experiments->failing, &text);
	uint32_t broken = fl_stored_count(mutant, "broken");
	uint32_t others = broken + fl_stored_count(mutant, "kept");
	if (broken)
		fl_buf_printf(&text, ", but %u of %u other%s break%s", broken, others, fl_plural(others),
		              broken == 1 ? "s" : "");
	else if (others > 1)
		fl_buf_printf(&text, " and none of %u others breaks", others);
	else
		fl_buf_puts(&text, others ? " and the one other still passes" : "; no passing test was there to break");
	return fl_arena_strdup(&experiments->arena, text.data);
}

void fl_experiments_add(fl_experiments *experiments, const json_t *record)
{
	const json_t *mutants = json_object_get(record, "mutants");
	struct line_result result = {
		.file = fl_arena_strdup(&experiments->arena, fl_json_get_text(record, "file")),
		.line = fl_stored_count(record, "line"),
		.mutants = (uint32_t)json_array_size(mutants),
	};
	const json_t *best = NULL;
	double best_merit = 0;
	for (size_t index = 0; index < json_array_size(mutants); index++) {
		const json_t *mutant = json_array_get(mutants, index);
		fl_span operator= fl_span_of(fl_json_get_text(mutant, "operator"));
		double progress = progress_of(mutant, experiments->failing_tried);
		bool cuts = fl_span_is(operator, "delete") || fl_span_is(operator, "exit") || fl_span_is(operator, "force");
		double *slot = fl_span_is(operator, "undo") ? &result.by_undoing : cuts ? &result.by_cut : &result.by_edit;
		*slot = fmax(*slot, progress);
		result.moves_failure |= progress > 0 || count_effects(mutant, "changed");
		/* Among equals, the one to show passes the tests, and is the smallest change. */
		double merit = progress * (1 + 0.1 * (double)count_effects(mutant, "passed") + (cuts ? 0 : 0.01));
		if (merit > best_merit) {
			best = mutant;
			best_merit = merit;
		}
	}
	result.finding = best ? describe(experiments, best) : NULL;
	if (result.file)
		FL_PUSH(experiments->lines, result);
}

void fl_experiments_summarise(const fl_experiments *experiments, fl_strings *notes)
{
	size_t mutants = 0;
	FL_EACH (line, experiments->lines)
		mutants += line->mutants;
	if (experiments->obstacle) {
		fl_strings_add(notes, experiments->obstacle);
		return;
	}
	size_t lines = experiments->lines.count;
	fl_strings_take(notes, fl_format("Tried %zu small change%s to %zu line%s%s. One that helps is evidence, not a fix.",
	                                 mutants, fl_plural(mutants), lines, fl_plural(lines),
	                                 experiments->out_of_budget ? ", until the --budget was spent" : ""));
}

json_t *fl_experiments_save(const fl_experiments *experiments)
{
	json_t *lines = json_array();
	FL_EACH (line, experiments->lines)
		json_array_append_new(lines, json_pack("{s:o, s:I, s:I, s:b, s:f, s:f, s:f, s:o}", "file",
		                                       fl_json_text(line->file), "line", (json_int_t)line->line, "mutants",
		                                       (json_int_t)line->mutants, "moves_failure", line->moves_failure,
		                                       "by_edit", line->by_edit, "by_cut", line->by_cut, "by_undoing",
		                                       line->by_undoing, "finding", fl_json_text(line->finding)));
	return json_pack("{s:o, s:b, s:o}", "lines", lines, "out_of_budget", experiments->out_of_budget, "obstacle",
	                 fl_json_text(experiments->obstacle));
}

static double load_share(const json_t *object, const char *key)
{
	return fmin(fmax(fl_json_get_number(object, key), 0), 1);
}

fl_experiments *fl_experiments_load(const json_t *saved)
{
	fl_experiments *experiments = FL_NEW(fl_experiments);
	fl_arena *arena = &experiments->arena;
	experiments->out_of_budget = fl_json_get_bool(saved, "out_of_budget");
	experiments->obstacle = fl_arena_strdup(arena, fl_json_get_text(saved, "obstacle"));
	const json_t *lines = json_object_get(saved, "lines");
	for (size_t index = 0; index < json_array_size(lines); index++) {
		const json_t *line = json_array_get(lines, index);
		if (fl_json_get_text(line, "file"))
			FL_PUSH(experiments->lines, (struct line_result){
											.file = fl_arena_strdup(arena, fl_json_get_text(line, "file")),
											.line = fl_stored_count(line, "line"),
											.mutants = fl_stored_count(line, "mutants"),
											.moves_failure = fl_json_get_bool(line, "moves_failure"),
											.by_edit = load_share(line, "by_edit"),
											.by_cut = load_share(line, "by_cut"),
											.by_undoing = load_share(line, "by_undoing"),
											.finding = fl_arena_strdup(arena, fl_json_get_text(line, "finding")),
										});
	}
	return experiments;
}

fl_experiments *fl_experiments_copy(const fl_experiments *experiments)
{
	json_auto_t *saved = fl_experiments_save(experiments);
	return fl_experiments_load(saved);
}

static void weigh_mutants(table *t, struct candidate *candidate, const struct line_result *result)
{
	double weight = WEIGHT_MOVES_FAILURE + WEIGHT_EDIT * result->by_edit + WEIGHT_CUT * result->by_cut +
	                WEIGHT_UNDOING * result->by_undoing;
	if (result->finding)
		table_weigh(t, candidate, weight, "%s", result->finding);
	else if (result->moves_failure)
		table_weigh(t, candidate, weight, "changing it changes how the test fails");
	if (fmax(result->by_undoing, fmax(result->by_edit, result->by_cut)) >= CONVINCING_PROGRESS)
		candidate->witnesses |= 1U << WITNESS_EXPERIMENTS;
}

void weigh_experiments(table *t, const fl_experiments *experiments)
{
	FL_EACH (result, experiments->lines) {
		struct candidate *candidate = table_find(t, result->file, result->line);
		if (candidate && table_uses(t, FL_SIGNAL_MUTANTS))
			weigh_mutants(t, candidate, result);
	}
}
