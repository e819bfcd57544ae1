/* Chooses what to experiment on: lines, a few failing tests, and for each line passing tests that it could break. */
#include "experiments.h"

#define FAILING_TRIED 5
#define PASSING_LISTED 2000
#define PASSING_TRIED 20
/* A passing test may take this share of all tests' time, or this many seconds, and still be in a sample. */
#define SLOW_SHARE 0.02
#define SLOW_SECONDS 0.05
/* A removal counts as a change to statements this near. */
#define NEAR_LINES 3

struct planner {
	const struct fl_experiment_plan *plan;
	const fl_ranking *ranking;
	const fl_spectrum *spectrum;
	fl_test_list failing;
	FL_VEC(struct neighbour {
		const struct fl_test *test;
		double likeness; /* to the failing tests, by the lines that they share; rare ones count most */
	}) passing;
	json_t *seconds;
};

static json_t *name_test(struct planner *planner, const struct fl_test *test)
{
	json_object_set_new(planner->seconds, test->id, json_real(test->seconds));
	return fl_json_text(test->id);
}

static bool is_listed(const fl_test_list *tests, const struct fl_test *test)
{
	FL_EACH (listed, *tests)
		if (*listed == test)
			return true;
	return false;
}

/* One of each cause first, then others spread over the list, since neighbours tend to be alike. */
static void choose_failing(struct planner *planner)
{
	const fl_ranking *ranking = planner->ranking;
	FL_AUTO_VEC fl_test_list all = {0};
	FL_EACH (test, planner->spectrum->tests) {
		if (test->verdict != FL_TEST_FAILED || test->flaky ||
		    (ranking->options.only_test && strcmp(ranking->options.only_test, test->id) != 0))
			continue;
		FL_PUSH(all, test);
		FL_EACH (group, ranking->groups)
			if (planner->failing.count < FAILING_TRIED && fl_str_equal(group->tests[0], test->id))
				FL_PUSH(planner->failing, test);
	}
	size_t step = FL_MAX(all.count / FAILING_TRIED, (size_t)1);
	for (size_t index = 0; index < all.count && planner->failing.count < FAILING_TRIED; index += step)
		if (!is_listed(&planner->failing, all.items[index]))
			FL_PUSH(planner->failing, all.items[index]);
}

static int most_alike_first(const void *left, const void *right)
{
	const struct neighbour *a = left;
	const struct neighbour *b = right;
	return a->likeness != b->likeness ? FL_ORDER(b->likeness, a->likeness) : FL_ORDER(a->test, b->test);
}

static void order_passing(struct planner *planner, double all_seconds)
{
	const fl_spectrum *spectrum = planner->spectrum;
	FL_EACH (test, spectrum->tests) {
		if (test->verdict != FL_TEST_PASSED || test->flaky ||
		    test->seconds > FL_MAX(SLOW_SECONDS, SLOW_SHARE * all_seconds))
			continue;
		double likeness = 0;
		FL_EACH (id, test->lines)
			if (spectrum->lines.items[*id].ef)
				likeness += 1.0 / FL_MAX(spectrum->lines.items[*id].ep, 1U);
		if (likeness > 0)
			FL_PUSH(planner->passing, (struct neighbour){test, likeness});
	}
	FL_SORT(planner->passing, most_alike_first);
	planner->passing.count = FL_MIN(planner->passing.count, (size_t)PASSING_LISTED);
}

static bool ran(const fl_spectrum *spectrum, const struct fl_test *test, const struct fl_suspect *suspect)
{
	for (uint32_t number = suspect->line; number <= suspect->last_line; number++) {
		const struct fl_spectrum_line *line = fl_spectrum_find(spectrum, suspect->file, number);
		if (line && fl_test_ran(test, (uint32_t)(line - spectrum->lines.items)))
			return true;
	}
	return false;
}

/* By turns, the tests most like the failing ones and tests spread over the rest. */
static json_t *sample_passing(struct planner *planner, const struct fl_suspect *suspect)
{
	FL_AUTO_VEC fl_test_list covering = {0};
	FL_EACH (neighbour, planner->passing)
		if (ran(planner->spectrum, neighbour->test, suspect))
			FL_PUSH(covering, neighbour->test);
	size_t count = FL_MIN(covering.count, (size_t)PASSING_TRIED);
	size_t near = (count + 1) / 2;
	json_t *sample = json_array();
	for (size_t turn = 0; turn < count; turn++) {
		size_t index = turn % 2 ? near + turn / 2 * (covering.count - near) / (count - near) : turn / 2;
		json_array_append_new(sample, fl_json_text(covering.items[index]->id));
	}
	return sample;
}

static json_t *changes_at(const fl_changes *changes, const struct fl_suspect *suspect)
{
	json_t *found = json_array();
	for (size_t index = 0; changes && index < changes->hunks.count; index++) {
		const struct fl_change *hunk = &changes->hunks.items[index];
		uint32_t reach = hunk->count ? 0 : NEAR_LINES;
		if (hunk->line <= suspect->last_line + reach && suspect->line < hunk->line + hunk->count + reach &&
		    strcmp(hunk->file, suspect->file) == 0)
			json_array_append_new(found, json_pack("{s:I, s:I, s:o}", "line", (json_int_t)hunk->line, "count",
			                                       (json_int_t)hunk->count, "old_text", fl_json_text(hunk->old_text)));
	}
	return found;
}

static json_t *choose_targets(struct planner *planner, const fl_project *project)
{
	const struct fl_experiment_plan *plan = planner->plan;
	FL_SCOPED(fl_rank_view) view = fl_ranking_view(planner->ranking, FL_FUSED, FL_GROUP_LINE);
	json_t *targets = json_array();
	FL_EACH (row, view.rows) {
		const struct fl_suspect *suspect = row->suspect;
		if (json_array_size(targets) == plan->lines)
			break;
		if (!suspect->function || !fl_span_ends(fl_span_of(suspect->file), ".py") ||
		    fl_edited_since(project, suspect->file, plan->evidence->run))
			continue;
		json_auto_t *failing = json_array();
		FL_EACH (test, planner->failing)
			if (ran(planner->spectrum, *test, suspect))
				json_array_append_new(failing, fl_json_text((*test)->id));
		if (json_array_size(failing))
			json_array_append_new(targets, json_pack("{s:o, s:I, s:O, s:o, s:o}", "file", fl_json_text(suspect->file),
			                                         "line", (json_int_t)suspect->line, "failing", failing, "passing",
			                                         sample_passing(planner, suspect), "changes",
			                                         changes_at(plan->evidence->changes, suspect)));
	}
	return targets;
}

json_t *fl_experiments_plan(const struct fl_experiment_plan *plan, const fl_ranking *ranking, const fl_project *project)
{
	const fl_spectrum *spectrum = plan->evidence->run->spectrum;
	struct planner planner = {.plan = plan, .ranking = ranking, .spectrum = spectrum, .seconds = json_object()};
	double all_seconds = 0;
	FL_EACH (test, spectrum->tests)
		all_seconds += test->seconds;
	choose_failing(&planner);
	order_passing(&planner, all_seconds);

	json_t *failing = json_array();
	FL_EACH (test, planner.failing)
		json_array_append_new(failing, name_test(&planner, *test));
	json_t *passing = json_array();
	FL_EACH (neighbour, planner.passing)
		json_array_append_new(passing, name_test(&planner, neighbour->test));
	json_t *sources = json_array();
	for (size_t file = 0; file < spectrum->files.count; file++)
		if (!fl_project_is_test(project, fl_names_at(&spectrum->files, file)))
			json_array_append_new(sources, fl_json_span(spectrum->files.items[file]));
	json_t *document =
		json_pack("{s:o, s:o, s:o, s:o, s:o, s:f, s:f, s:f}", "sources", sources, "passing", passing, "failing",
	              failing, "targets", choose_targets(&planner, project), "seconds", planner.seconds, "all_seconds",
	              all_seconds, "run_cpu_seconds", plan->evidence->run->cpu_seconds, "budget", plan->budget);
	free(planner.failing.items);
	free(planner.passing.items);
	return document;
}
