/* The events of `go test -json`. Packages and the parents of subtests are not tests. */
#include "documents.h"

struct go_test {
	size_t name_start; /* in its key, which is "PACKAGE NAME" */
	enum fl_test_verdict verdict;
	bool is_parent, has_passed, has_failed;
	double seconds;
	fl_buf output;
};

typedef struct events {
	fl_names keys;
	FL_VEC(struct go_test) tests;
} events;

static void events_free(events *run)
{
	FL_EACH (test, run->tests)
		fl_buf_free(&test->output);
	free(run->tests.items);
	fl_names_free(&run->keys);
}

static bool detect(fl_span start)
{
	return fl_pattern_match(FL_PATTERN("(?m)^\\{(?:\"(?:Time|ImportPath)\": ?\"[^\"]*\", ?)?\"Action\": ?\"[a-z-]+\""),
	                        start, NULL, 0);
}

static struct go_test *test_named(events *run, const char *package, const char *name)
{
	FL_AUTO_FREE char *key = fl_format("%s %s", package, name);
	size_t number = fl_names_add(&run->keys, fl_span_of(key));
	if (number < run->tests.count)
		return &run->tests.items[number];
	FL_PUSH(run->tests, (struct go_test){.name_start = strlen(package) + 1});
	/* A subtest's own name may hold slashes, so its parent is the nearest one that is still running. */
	for (size_t end = strlen(key); end-- > strlen(package);) {
		size_t parent = key[end] == '/' ? fl_names_find(&run->keys, (fl_span){key, end}) : FL_NONE;
		if (parent != FL_NONE && run->tests.items[parent].verdict == FL_TEST_UNKNOWN) {
			run->tests.items[parent].is_parent = true;
			break;
		}
	}
	return &run->tests.items[number];
}

static void add_event(events *run, const json_t *event)
{
	const char *package = fl_json_get_text(event, "Package"), *name = fl_json_get_text(event, "Test");
	const char *action = fl_json_get_text(event, "Action");
	if (!name || fl_span_starts(fl_span_of(name), "Benchmark"))
		return;
	struct go_test *test = test_named(run, package ? package : "", name);
	if (fl_str_equal(action, "run")) {
		test->verdict = FL_TEST_UNKNOWN;
		fl_buf_resize(&test->output, 0);
	} else if (fl_str_equal(action, "output")) {
		importer_add_text(&test->output, fl_span_of(fl_json_get_text(event, "Output")));
	} else if (fl_str_equal(action, "pass") || fl_str_equal(action, "fail") || fl_str_equal(action, "skip")) {
		test->verdict = action[0] == 'p' ? FL_TEST_PASSED : action[0] == 'f' ? FL_TEST_FAILED : FL_TEST_SKIPPED;
		test->has_passed |= test->verdict == FL_TEST_PASSED;
		test->has_failed |= test->verdict == FL_TEST_FAILED;
		test->seconds = fl_json_get_number(event, "Elapsed");
	}
}

static fl_error *read_events(importer *im, fl_reader *reader)
{
	FL_SCOPED(events) run = {0};
	for (fl_span line; fl_reader_next(reader, &line);) {
		if (!starts_json_object(line)) /* the compiler's own output */
			continue;
		json_error_t problem;
		json_auto_t *event = json_loadb(line.data, line.size, JSON_ALLOW_NUL, &problem);
		if (!event)
			return importer_error(im, fl_reader_line(reader), "the event is cut short or damaged (%s)", problem.text);
		add_event(&run, event);
	}
	for (size_t i = 0; i < run.tests.count; i++) {
		const struct go_test *test = &run.tests.items[i];
		FL_AUTO_FREE char *package = fl_span_dup(fl_span_head(run.keys.items[i], test->name_start - 1));
		/* One that started and never ended has crashed or hung. */
		if (!test->is_parent)
			importer_result(
				im, &(struct result){.group = package,
			                         .name = fl_names_at(&run.keys, i) + test->name_start,
			                         .verdict = test->verdict == FL_TEST_UNKNOWN ? FL_TEST_FAILED : test->verdict,
			                         .flaky = test->has_passed && test->has_failed,
			                         .seconds = test->seconds,
			                         .failure = fl_buf_span(&test->output)});
	}
	return NULL;
}

const struct format go_json_format = {FL_ARTEFACT_RESULTS, detect, read_events};
