/* `faultline rank`: from a test run, or whatever else the case holds, to a list of suspects. */
#include "rank.h"

#include "saved_command.h"

#define BLAMED_ROWS 100
#define EXPERIMENT_LINE_LIMIT 10000

/* One ranking in the making. */
typedef struct inquiry {
	fl_call *call;
	struct fl_rank_options options;
	struct fl_experiment_plan plan;
	const fl_test_run *run; /* may be NULL */
	fl_clues clues;
	fl_changes changes;
} inquiry;

static void inquiry_free(inquiry *work)
{
	fl_clues_free(&work->clues);
	fl_changes_free(&work->changes);
}

static fl_error *read_options(inquiry *work)
{
	const fl_call *call = work->call;
	struct fl_rank_options *options = &work->options;
	*options = (struct fl_rank_options){.top = 10, .star = 2, .good = fl_call_value(call, "good")};
	FL_SCOPED(fl_strings) without = {0};
	fl_call_values(call, "without", &without);
	fl_rank_options_choose(options, fl_call_value(call, "formula"), fl_call_value(call, "by"), &without);
	FL_TRY(fl_call_count(call, "top", 0, UINT32_MAX, &options->top));
	FL_TRY(fl_call_number(call, "star", 1, 10, &options->star));
	work->plan.lines = FL_EXPERIMENT_LINES;
	FL_TRY(fl_call_count(call, "lines", 1, EXPERIMENT_LINE_LIMIT, &work->plan.lines));
	FL_TRY(fl_call_seconds(call, "budget", &work->plan.budget));
	if (!fl_call_has(call, "deep") && (fl_call_has(call, "lines") || fl_call_has(call, "budget")))
		return fl_error_new(FL_EUSAGE, "--lines and --budget limit the experiments of --deep; add it");
	if (fl_call_has(call, "exit-status") && !call->command.count)
		return fl_error_new(FL_EUSAGE, "--exit-status passes on a test command's status; give one after --");
	return NULL;
}

/* Evidence that was just opened is not mixed with an older case's. */
static fl_error *find_evidence(fl_call *call)
{
	if (fl_case_is_empty(call->c))
		fl_call_continue_case(call, FL_ALL_KINDS);
	if (!fl_case_is_empty(call->c))
		return NULL;
	return fl_error_new(FL_EUSAGE, "there is nothing to rank yet; give a test command (faultline rank -- pytest), "
	                               "or --coverage PATH --results PATH");
}

/* --test takes a whole id, or any part that only one failing test has. */
static fl_error *choose_test(inquiry *work)
{
	const char *wanted = fl_call_value(work->call, "test");
	if (!wanted || (work->run && !work->run->spectrum->failed))
		return NULL;
	if (!work->run)
		return fl_error_new(FL_EUSAGE, "--test needs a test run; give a test command after --");
	size_t matches = 0;
	const char *example = NULL;
	FL_EACH (test, work->run->spectrum->tests) {
		if (test->verdict != FL_TEST_FAILED)
			continue;
		if (!example || strstr(test->id, wanted))
			example = test->id;
		matches += strstr(test->id, wanted) != NULL;
		if (strcmp(test->id, wanted) == 0) {
			matches = 1;
			break;
		}
	}
	work->options.only_test = example;
	if (matches == 1)
		return NULL;
	return fl_error_new(FL_EUSAGE, "--test %s: %s; give an id such as %s", wanted,
	                    matches ? "several failing tests match" : "no failing test matches", example);
}

typedef FL_VEC(const char *) borrowed_texts;

static void list_tests(const inquiry *work, enum fl_test_verdict verdict, borrowed_texts *out)
{
	const char *only = verdict == FL_TEST_FAILED ? work->options.only_test : NULL;
	if (work->run)
		FL_EACH (test, work->run->spectrum->tests)
			if (test->verdict == verdict && (!only || only == test->id))
				FL_PUSH(*out, test->id);
	FL_PUSH(*out, NULL);
}

/* The files that the tests ran, and those that clues name. */
static void list_files(const inquiry *work, fl_names *seen, borrowed_texts *out)
{
	for (size_t file = 0; work->run && file < work->run->spectrum->files.count; file++)
		fl_names_add(seen, work->run->spectrum->files.items[file]);
	FL_EACH (clue, work->clues.all)
		fl_names_add(seen, fl_span_of(clue->file));
	for (size_t file = 0; file < seen->count; file++)
		FL_PUSH(*out, fl_names_at(seen, file));
	FL_PUSH(*out, NULL);
}

/* A run that has just ended becomes the baseline, unless it would replace one that explains a failure. */
static fl_error *compare_with_baseline(inquiry *work)
{
	fl_call *call = work->call;
	FL_SCOPED(fl_names) seen = {0};
	FL_AUTO_VEC borrowed_texts files = {0};
	FL_AUTO_VEC borrowed_texts failing = {0};
	FL_AUTO_VEC borrowed_texts passing = {0};
	list_files(work, &seen, &files);
	list_tests(work, FL_TEST_FAILED, &failing);
	list_tests(work, FL_TEST_PASSED, &passing);
	FL_TRY(fl_changes_find(&work->changes, call->task, call->project, files.items, failing.items, work->options.good));

	bool just_ran = rank_brings_run(call) && work->run && work->run->folder && !fl_task_cancelled(call->task);
	bool baseline_needed = work->changes.baseline == FL_SINCE_PASSING_RUN || work->options.only_test ||
	                       (work->options.good && failing.items[0]);
	if (just_ran && passing.items[0] && !baseline_needed) {
		FL_AUTO(fl_error) *error = fl_changes_remember_passing(call->project, files.items, passing.items);
		if (error)
			fl_task_note(call->task, "This run cannot be remembered: %s", error->message);
	}
	return NULL;
}

static fl_error *rank(const inquiry *work, const fl_experiments *experiments, fl_ranking **out)
{
	struct fl_rank_evidence evidence = {work->run, &work->clues, &work->changes, experiments};
	return fl_rank(out, work->call->task, work->call->project, &evidence, &work->options);
}

/* Shows a ranking in the workbench while more is being found out. */
static void preview(void *user, const fl_experiments *experiments)
{
	const inquiry *work = user;
	fl_ranking *ranking = NULL;
	FL_AUTO(fl_error) *error = work->call->out ? NULL : rank(work, experiments, &ranking);
	if (ranking)
		fl_case_preview(work->call->c, FL_RANKING, ranking);
}

/* Only the files of the best suspects are blamed, best first, and only once a ranking is on the screen. */
static void blame_best_files(inquiry *work, const fl_ranking *ranking)
{
	FL_SCOPED(fl_rank_view) view = fl_ranking_view(ranking, FL_FUSED, FL_GROUP_LINE);
	FL_SCOPED(fl_strings) files = {0};
	for (size_t row = 0; row < FL_MIN(view.rows.count, BLAMED_ROWS); row++)
		if (!fl_strings_has(&files, view.rows.items[row].suspect->file))
			fl_strings_add(&files, view.rows.items[row].suspect->file);
	fl_changes_blame(&work->changes, work->call->task, work->call->project, fl_strings_argv(&files));
}

static fl_error *experiment(inquiry *work, fl_experiments **out)
{
	struct fl_rank_evidence evidence = {work->run, &work->clues, &work->changes, NULL};
	struct fl_experiment_plan plan = work->plan;
	plan.evidence = &evidence;
	plan.options = &work->options;
	plan.watch = preview;
	plan.user = work;
	return fl_experiments_run(out, work->call->task, work->call->project, &plan);
}

/* Experiments outlive a change of formula or new clues, but not a new run or another choice of tests. */
static const fl_experiments *experiments_that_hold(const inquiry *work, const fl_ranking *earlier)
{
	bool hold = earlier && work->run && earlier->run_stamp == work->run->stamp &&
	            fl_str_equal(earlier->options.only_test, work->options.only_test);
	return hold ? earlier->experiments : NULL;
}

/* What else there is to try, said once: when the tests have just been run on the command line. */
static void offer_more(const inquiry *work, fl_ranking *ranking)
{
	const fl_call *call = work->call;
	if (!call->out || call->json || !call->command.count || !ranking->suspects.count)
		return;
	bool can_deepen = !ranking->experiments && fl_span_ends(fl_span_of(ranking->suspects.items[0].file), ".py");
	if (can_deepen)
		fl_strings_add(&ranking->notes, "Add --deep to experiment on the top lines, which often lifts the fault.");
	if (!fl_call_has(call, "rerun"))
		fl_strings_add(&ranking->notes, "Add --rerun to learn whether the failing tests are flaky.");
}

static fl_error *put_ranking(inquiry *work, const fl_ranking *earlier)
{
	fl_call *call = work->call;
	const fl_experiments *kept = experiments_that_hold(work, earlier);
	FL_AUTO(fl_ranking) *ranking = NULL;
	FL_TRY(rank(work, kept, &ranking));
	preview(work, kept);
	blame_best_files(work, ranking);
	bool has_failure = !work->run || work->run->spectrum->failed;
	FL_AUTO(fl_experiments) *found = NULL;
	FL_AUTO(fl_error) *stopped = fl_call_has(call, "deep") && has_failure ? experiment(work, &found) : NULL;
	if (found && !call->out && fl_experiments_obstacle(found))
		fl_task_note(call->task, "%s", fl_experiments_obstacle(found));

	if (found || work->changes.origins.count) {
		fl_ranking_free(FL_TAKE(ranking));
		FL_TRY(rank(work, found ? found : kept, &ranking));
	}
	call->status = has_failure && ranking->suspects.count ? 0 : 1;
	if (work->run && fl_call_has(call, "exit-status"))
		call->status = work->run->status;
	offer_more(work, ranking);
	bool follows_a_fix = !call->out && !has_failure && earlier && earlier->run_stamp && !fl_call_has(call, "rerun");
	rank_put(call, FL_RANKING, FL_TAKE(ranking), !follows_a_fix);
	return FL_TAKE(stopped);
}

static fl_error *run(fl_call *call)
{
	FL_SCOPED(inquiry) work = {.call = call};
	FL_TRY(read_options(&work));
	if (!rank_brings_run(call))
		FL_TRY(find_evidence(call));
	FL_AUTO(fl_error) *stopped = rank_obtain_run(call);
	FL_AUTO(fl_evidence) *test_run = fl_case_get(call->c, FL_TEST_RUN);
	if (call->answered || (stopped && (stopped->code != FL_ECANCELLED || !test_run)))
		return FL_TAKE(stopped);
	if (fl_call_has(call, "deep"))
		FL_TRY(rank_check_command(call, test_run, "--deep"));

	FL_AUTO(fl_evidence) *earlier_evidence = fl_case_get(call->c, FL_RANKING);
	const fl_ranking *earlier = fl_evidence_data(earlier_evidence);
	if (earlier && !work.options.good && !rank_brings_run(call))
		work.options.good = earlier->options.good;
	work.run = fl_evidence_data(test_run);
	FL_TRY(choose_test(&work));
	rank_gather_clues(call, work.run, work.options.only_test, &work.clues);
	FL_TRY(compare_with_baseline(&work));
	FL_TRY(put_ranking(&work, earlier));
	return FL_TAKE(stopped);
}

static const struct fl_option options[] = {
	{"formula", "fused|ochiai|tarantula|dstar", "how to score; fused, the default, uses all the evidence", 0, 0},
	{"top", "N", "how many suspects to show (10); 0 for all", 0, 0},
	{"by", "line|function|file", "what one suspect is (line)", 0, 0},
	{"star", "N", "the exponent of dstar (2)", 0, 0},
	{"test", "ID", "count only this failing test; part of its id is enough", 0, 0},
	{"good", "REV", "the tests passed at this revision: what changed since comes first", 0, 0},
	{"without", "statements|names|trace|definitions|changes|recency|mutants|values",
     "leave a signal out of the fused score; repeats", 0, 0},
	{"deep", NULL, "try small changes to the top lines, in a copy (Python)", 0, 0},
	{"lines", "N", "how many lines --deep may try (30)", 0, 0},
	{"budget", "TIME", "the processor time that --deep may spend", 0, 0},
	FL_SAVED_COMMAND_OPTION,
	{"coverage", "PATH", "import per-test coverage from a file or folder; repeats", 0, FL_OPTION_PATH},
	{"results", "PATH", "import test results from a file or folder; repeats", 0, FL_OPTION_PATH},
	{"rerun", "N", "run each failing test N more times (2), and mark the flaky ones", 0, FL_OPTION_OPTIONAL},
	{"timeout", "TIME", "end a test that takes longer, and count it as failed", 0, 0},
	{"list", "LINE", "for any other runner: a shell line that prints one test a line", 0, 0},
	{"each", "LINE", "and one that runs {test} and writes its coverage to {coverage}", 0, 0},
	{"show-output", NULL, "copy the test command's output to standard error", 0, 0},
	{"exit-status", NULL, "exit with the test command's status, for CI", 0, 0},
	{0},
};

const struct fl_verb fl_rank_verb = {
	.name = "rank",
	.summary = "rank the lines most likely to be the fault, and say why",
	.usage = "[OPTION]... -- COMMAND...\n"
			 "[OPTION]... --coverage PATH [--results PATH]\n"
			 "[OPTION]...",
	.examples = "faultline rank -- pytest\n"
				"faultline rank --deep -- python3 -m pytest tests\n"
				"faultline rank --good v1.4 -- npm test\n"
				"faultline rank --coverage .coverage --results junit.xml\n"
				"faultline rank --by function --test test_refund",
	.options = options,
	.takes_command = true,
	.shows = FL_RANKING,
	.run = run,
};
