/* What mutants did: reading the server's records, and weighing them. */
#include <math.h>

#include "experiments.h"
#include "table.h"
#include "weights.h"

/* A mutant points at its line when it helps most failing tests and breaks nothing. */
#define CONVINCING_PROGRESS 0.65
#define NEARER_SHARE 0.7
/* A repair that this many passing tests survive has half the weight. */
#define HALF_PROOF 3

static size_t count_effects(const json_t *mutant, const char *effect)
{
	const json_t *effects = json_object_get(mutant, "effects");
	size_t count = 0;
	for (size_t index = 0; index < json_array_size(effects); index++)
		count += fl_str_equal(json_string_value(json_array_get(effects, index)), effect);
	return count;
}

static double progress_of(const json_t *mutant, size_t tried)
{
	/* Coming nearer happens by chance more often than getting past the failure. */
	double helped = (double)(count_effects(mutant, "passed") + count_effects(mutant, "further")) +
	                NEARER_SHARE * (double)count_effects(mutant, "closer");
	return fmin(helped / (double)FL_MAX(tried, (size_t)1), 1) / (1.0 + fl_stored_count(mutant, "broken"));
}

static double repair_of(const json_t *mutant, size_t tried)
{
	double kept = fl_stored_count(mutant, "kept");
	return count_effects(mutant, "passed") == tried && !fl_stored_count(mutant, "broken") ? kept / (kept + HALF_PROOF)
	                                                                                      : 0;
}

static void describe_failing(const json_t *mutant, size_t tried, size_t failing, fl_buf *out)
{
	size_t passed = count_effects(mutant, "passed");
	size_t further = count_effects(mutant, "further");
	size_t count = passed ? passed : further ? further : count_effects(mutant, "closer");
	describe_failing_tests(count, tried, out);
	fl_buf_puts(out, tried < failing ? " tried" : "");
	if (passed)
		fl_buf_puts(out, count == 1 ? " passes" : " pass");
	else
		fl_buf_printf(out, " get%s %s", count == 1 ? "s" : "", further ? "further" : "nearer the expected value");
}

static void describe_others(const json_t *mutant, fl_buf *out)
{
	uint32_t broken = fl_stored_count(mutant, "broken");
	uint32_t others = broken + fl_stored_count(mutant, "kept");
	if (broken)
		fl_buf_printf(out, ", but %u of %u other%s break%s", broken, others, fl_plural(others), broken == 1 ? "s" : "");
	else if (others > 1)
		fl_buf_printf(out, " and none of %u others breaks", others);
	else
		fl_buf_puts(out, others ? " and the one other still passes" : ", with no passing test there to break");
}

void fl_experiments_add_mutated(fl_experiments *experiments, const json_t *record, size_t tried, size_t failing)
{
	const json_t *mutants = json_object_get(record, "mutants");
	struct mutated_line line = {
		.file = fl_arena_strdup(&experiments->arena, fl_json_get_text(record, "file")),
		.line = fl_stored_count(record, "line"),
		.mutants = (uint32_t)json_array_size(mutants),
	};
	const json_t *best = NULL;
	double best_merit = 0;
	for (size_t index = 0; index < json_array_size(mutants); index++) {
		const json_t *mutant = json_array_get(mutants, index);
		const char *family = fl_json_get_text(mutant, "family");
		double *slot = fl_str_equal(family, "undo")  ? &line.by_undoing
		               : fl_str_equal(family, "cut") ? &line.by_cut
		                                             : &line.by_edit;
		double progress = progress_of(mutant, tried);
		*slot = fmax(*slot, progress);
		line.repair = fmax(line.repair, repair_of(mutant, tried));
		/* Among equals, the one to show passes the tests, and cuts nothing out. */
		double merit =
			progress * (1 + 0.1 * (double)count_effects(mutant, "passed") + (slot == &line.by_cut ? 0 : 0.01));
		if (merit > best_merit) {
			best = mutant;
			best_merit = merit;
		}
	}
	if (best) {
		FL_SCOPED(fl_buf) text = {0};
		fl_buf_printf(&text, "%.*s, ", FL_SPAN_ARG(fl_span_of(fl_json_get_text(best, "change"))));
		describe_failing(best, tried, failing, &text);
		describe_others(best, &text);
		line.finding = fl_arena_strdup(&experiments->arena, text.data);
	}
	if (line.file)
		FL_PUSH(experiments->mutated, line);
}

void fl_experiments_summarise(const fl_experiments *experiments, fl_strings *notes)
{
	size_t lines = experiments->mutated.count;
	size_t mutants = 0;
	FL_EACH (line, experiments->mutated)
		mutants += line->mutants;
	if (experiments->obstacle)
		fl_strings_add(notes, experiments->obstacle);
	else
		fl_strings_take(notes,
		                fl_format("Tried %zu small change%s to %zu line%s%s. One that helps is evidence, not a fix.",
		                          mutants, fl_plural(mutants), lines, fl_plural(lines),
		                          experiments->out_of_budget ? ", until the --budget was spent" : ""));
}

void weigh_mutants(table *t, const fl_experiments *experiments)
{
	FL_EACH (line, experiments->mutated) {
		struct candidate *candidate = line->finding ? table_find(t, line->file, line->line) : NULL;
		if (!candidate)
			continue;
		double best = fmax(line->by_undoing, fmax(line->by_edit, line->by_cut));
		double weight = WEIGHT_ANY_PROGRESS + WEIGHT_PROGRESS * best + WEIGHT_EDIT * line->by_edit +
		                WEIGHT_UNDOING * line->by_undoing + WEIGHT_REPAIR * line->repair;
		table_weigh(t, candidate, weight, "%s", line->finding);
		if (best >= CONVINCING_PROGRESS)
			candidate->witnesses |= 1U << WITNESS_EXPERIMENTS;
	}
}
