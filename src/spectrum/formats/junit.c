/* JUnit XML, as pytest, Surefire, Gradle, ctest, GoogleTest, jest, mocha and node write it. Suites' totals are ignored.
 */
#include "documents.h"

struct report {
	importer *im;
	fl_strings suites;
	struct result result; /* of the open test case, if it has a name */
	fl_arena strings;
	size_t depth; /* of elements inside the test case */
	fl_buf failure, log;
	fl_buf *collecting;
	const char *message; /* of a failure, for when it has no text */
};

static bool detect(fl_span start)
{
	return fl_span_is(xml_root(start), "testsuites") || fl_span_is(xml_root(start), "testsuite");
}

/* Some reporters repeat the name as the class, or the class in the name; node calls every class "test". */
static const char *group_of(struct report *report, const char *class, const char *name)
{
	if (*class && strcmp(class, "test") != 0) {
		fl_span rest = fl_span_of(name), ending = rest;
		bool leads = fl_span_eat(&rest, class) && (!rest.size || strchr(" .:", rest.data[0]));
		FL_AUTO_FREE char *last_words = fl_format(" %s", class);
		return leads || fl_span_ends(ending, last_words) ? NULL : fl_arena_strdup(&report->strings, class);
	}
	FL_SCOPED(fl_buf) path = {0};
	FL_EACH (suite, report->suites)
		fl_buf_printf(&path, "%s%s", path.size ? "." : "", *suite);
	return fl_arena_strdup(&report->strings, path.data);
}

static void open_case(struct report *report, const char **attributes)
{
	const char *name = xml_attribute(attributes, "name"), *status = xml_attribute(attributes, "status");
	report->result = (struct result){.group = group_of(report, xml_attribute(attributes, "classname"), name),
	                                 .name = fl_arena_strdup(&report->strings, name),
	                                 .verdict = FL_TEST_PASSED};
	fl_span_to_double(fl_span_of(xml_attribute(attributes, "time")), &report->result.seconds);
	if (fl_pattern_match(FL_PATTERN("^(?:notrun|disabled|skipped)$"), fl_span_of(status), NULL, 0))
		report->result.verdict = FL_TEST_SKIPPED;
	else if (fl_span_starts(fl_span_of(status), "fail"))
		report->result.verdict = FL_TEST_FAILED;
}

static void open_detail(struct report *report, const char *element, const char **attributes)
{
	struct result *result = &report->result;
	if (strcmp(element, "failure") == 0 || strcmp(element, "error") == 0) {
		result->verdict = FL_TEST_FAILED;
		report->collecting = &report->failure;
		report->message = fl_arena_strdup(&report->strings, xml_attribute(attributes, "message"));
	} else if (strcmp(element, "skipped") == 0) {
		/* node gives a to-do test that fails both elements. */
		if (result->verdict != FL_TEST_FAILED || strcmp(xml_attribute(attributes, "type"), "todo") == 0)
			result->verdict = FL_TEST_SKIPPED;
	} else if (fl_span_starts(fl_span_of(element), "flaky")) {
		result->flaky = true;
	} else if (fl_span_starts(fl_span_of(element), "system-")) {
		report->collecting = &report->log;
	}
}

static void on_open(void *user, const char *element, const char **attributes)
{
	struct report *report = user;
	if (report->result.name) {
		bool is_todo = report->result.verdict == FL_TEST_SKIPPED && strcmp(element, "failure") == 0;
		if (++report->depth == 1 && !is_todo)
			open_detail(report, element, attributes);
	} else if (strcmp(element, "testcase") == 0) {
		open_case(report, attributes);
	} else if (strcmp(element, "testsuite") == 0) {
		fl_strings_add(&report->suites, xml_attribute(attributes, "name"));
	}
}

static void close_case(struct report *report)
{
	fl_span failure = fl_buf_span(&report->failure);
	report->result.failure = fl_span_trim(failure).size ? failure : fl_span_of(report->message);
	report->result.log = fl_buf_span(&report->log);
	if (*report->result.name)
		importer_result(report->im, &report->result);
	report->result = (struct result){0};
	report->message = NULL;
	fl_buf_free(&report->failure);
	fl_buf_free(&report->log);
	fl_arena_free(&report->strings);
}

static void on_close(void *user, const char *element)
{
	struct report *report = user;
	if (report->depth) {
		if (--report->depth == 0 && report->collecting)
			fl_buf_putc(FL_TAKE(report->collecting), '\n');
	} else if (report->result.name) {
		close_case(report);
	} else if (strcmp(element, "testsuite") == 0) {
		free(FL_TAKE(report->suites.items[report->suites.count - 1]));
		report->suites.count--;
	}
}

static void on_text(void *user, fl_span text)
{
	struct report *report = user;
	if (report->collecting)
		importer_add_text(report->collecting, text);
}

static fl_error *read_junit(importer *im, fl_reader *reader)
{
	struct report report = {.im = im};
	fl_error *error = read_xml(im, reader, &(struct xml_handlers){on_open, on_close, on_text}, &report);
	fl_strings_free(&report.suites);
	fl_buf_free(&report.failure);
	fl_buf_free(&report.log);
	fl_arena_free(&report.strings);
	return error;
}

const struct format junit_format = {FL_ARTEFACT_RESULTS, detect, read_junit};
