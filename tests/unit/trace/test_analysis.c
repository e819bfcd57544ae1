/* What is worked out from a trace, how large ones and long logs fare, and the stored form. */
#include "faultline/case.h"
#include "scanning.h"

#define JAVA_FRAME "\tat a.B.c(B.java:%zu)\n"

static fl_traces *scan_recorded(const char *name)
{
	FL_AUTO_FREE char *path = fl_format("tests/data/trace/%s.txt", name);
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	assert_ok(fl_trace_scan_file(scanner, path));
	return fl_trace_scanner_finish(scanner);
}

static void test_shared_frames_are_restored(FL_UNUSED void **state)
{
	FL_AUTO(fl_traces) *traces = scan_recorded("java-caused-by-more");
	const struct fl_trace *trace = &traces->all.items[0];
	assert_int_equal(trace->root_cause->frame_count, 9);
	assert_int_equal(trace->root_cause->omitted, 0);
	assert_string_equal(trace->root_cause->frames[8].function, "com.shop.Main.main");
	assert_string_equal(trace->boundary->function, "java.net.URI.create");
}

static void test_side_branches_stay_off_the_chain(FL_UNUSED void **state)
{
	FL_AUTO(fl_traces) *traces = scan_recorded("python-nested-group");
	FL_AUTO_FREE char *summary = summarise(traces);
	assert_string_equal(summary,
	                    "RuntimeError: batch < ExceptionGroup: outer (2 sub-exceptions) + ValueError: second < "
	                    "ExceptionGroup: inner (2 sub-exceptions) + OSError: 2 < TypeError: wrapped < "
	                    "KeyError: 'k' @ /srv/app/m.py:3");
}

static void test_recursion_and_cycles_fold(FL_UNUSED void **state)
{
	static const size_t lines[] = {1, 1, 1, 2, 3, 4, 2, 3, 4, 2, 3, 4, 9};
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_puts(&text, "java.lang.StackOverflowError\n");
	for (size_t i = 0; i < FL_COUNT(lines); i++)
		fl_buf_printf(&text, JAVA_FRAME, lines[i]);
	FL_AUTO(fl_traces) *traces = scan(fl_buf_span(&text));
	const struct fl_link *link = traces->all.items[0].links;
	assert_int_equal(link->frame_count, 5);
	assert_int_equal(link->frames[0].repeats, 3);
	assert_int_equal(link->frames[1].cycle, 3);
	assert_int_equal(link->frames[1].turns, 3);
	assert_int_equal(link->frames[4].repeats, 1);

	FL_AUTO(fl_traces) *python = scan_recorded("python-recursion-journald");
	assert_int_equal(python->all.items[0].fault->repeats, 999);
}

static void test_folding_loses_no_frame(FL_UNUSED void **state)
{
	uint64_t seed = 1;
	for (int round = 0; round < 200; round++) {
		size_t count = 1 + random_below(&seed, 60), total = 0;
		FL_SCOPED(fl_buf) text = {0};
		fl_buf_puts(&text, "a.FooError\n");
		for (size_t i = 0; i < count; i++)
			fl_buf_printf(&text, JAVA_FRAME, (size_t)(1 + random_below(&seed, 3)));
		FL_AUTO(fl_traces) *traces = scan(fl_buf_span(&text));
		const struct fl_link *link = traces->all.items[0].links;
		for (size_t i = 0; i < link->frame_count; i++)
			total += link->frames[i].repeats;
		assert_int_equal(total, count);
	}
}

static void test_classes(FL_UNUSED void **state)
{
	static const struct {
		const char *name;
		enum fl_failure_class class;
	} examples[] = {
		{"js-error-cause", FL_CLASS_IO_FAILURE}, {"java-assertj", FL_CLASS_WRONG_OUTPUT},
		{"native-gtest", FL_CLASS_WRONG_OUTPUT}, {"go-nested-panic", FL_CLASS_CRASH},
		{"python-interrupt", FL_CLASS_UNKNOWN},
	};
	for (size_t i = 0; i < FL_COUNT(examples); i++) {
		FL_AUTO(fl_traces) *traces = scan_recorded(examples[i].name);
		assert_int_equal(traces->all.items[0].class, examples[i].class);
	}
}

static void assert_locals(const fl_traces *traces, const char *expected)
{
	const struct fl_frame *fault = traces->all.items[0].fault;
	FL_SCOPED(fl_buf) text = {0};
	for (size_t i = 0; i < fault->local_count; i++)
		fl_buf_printf(&text, "%s=%s;", fault->locals[i].name, fault->locals[i].value);
	assert_string_equal(fl_buf_str(&text), expected);
}

static void test_values_at_the_fault(FL_UNUSED void **state)
{
	FL_AUTO(fl_traces) *gdb = scan(FL_SPAN("#0  f (why=0x1 \"a, b\", n=n@entry=2) at a.c:3\n        sum = {x = 1}\n"));
	assert_locals(gdb, "why=0x1 \"a, b\";n=2;sum={x = 1};");
	FL_AUTO(fl_traces) *pytest =
		scan(FL_SPAN("a = 1, b = 0\n\n    def f(a, b):\n>       return a / b\nE       ZeroDivisionError\n\n"
	                 "a          = 2\nc          = [3]\n\na.py:2: ZeroDivisionError\n"));
	assert_locals(pytest, "a=2;b=0;c=[3];");
	FL_AUTO(fl_traces) *brief =
		scan(FL_SPAN("a.py:2: in f\n    return 1 / n\n        n          = 0\nE   ZeroDivisionError\n"));
	assert_locals(brief, "n=0;");
}

static void test_a_long_value_does_not_end_a_backtrace(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_puts(&text, "#0  f (n=1) at a.c:3\n        table = {\n");
	for (size_t i = 0; i < 40; i++)
		fl_buf_puts(&text, "          {1, 2},\n");
	fl_buf_puts(&text, "        }\n#1  0x0000000000401000 in main () at a.c:9\n");
	FL_AUTO(fl_traces) *traces = scan(fl_buf_span(&text));
	assert_int_equal(traces->all.count, 1);
	assert_int_equal(traces->all.items[0].links[0].frame_count, 2);
}

static void test_different_tests_stay_apart(FL_UNUSED void **state)
{
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	for (const char *const *test = FL_ARGV("a", "b", "a"); *test; test++)
		assert_ok(fl_trace_scan_text(scanner, &(struct fl_trace_origin){.test = *test},
		                             FL_SPAN("Error: x\n  at f (/a.js:1:2)")));
	FL_AUTO(fl_traces) *traces = fl_trace_scanner_finish(scanner);
	FL_AUTO_FREE char *summary = summarise(traces);
	assert_string_equal(summary, "[a] Error: x @ /a.js:1; [b] Error: x @ /a.js:1");
	assert_int_equal(traces->all.items[0].count, 2);
}

/* Traces fall across the reader's blocks, the windows around signs and the streams' batches. */
static void test_every_instance_in_a_long_log_is_found_on_its_line(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) log = {0};
	FL_AUTO_VEC FL_VEC(size_t) starts = {0};
	uint64_t seed = 7;
	for (size_t line = 1; starts.count < 6000; line += 4) {
		for (size_t gap = starts.count < 300 ? random_below(&seed, 400) : 1; gap; gap--, line++)
			fl_buf_puts(&log, "web-1  | 2026-03-14 09:15:00 INFO a request was served\n");
		FL_PUSH(starts, line);
		fl_buf_puts(&log,
		            "web-1  | a.FooError: x\nweb-1  | more\ndb-1   | checkpoint\nweb-1  | \tat a.B.c(B.java:3)\n");
	}
	FL_SCOPED(fl_scratch) scratch = {0};
	FL_AUTO_FREE char *path = scratch_file(&scratch, "a.log", fl_buf_span(&log));
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	assert_ok(fl_trace_scan_file(scanner, path));
	FL_AUTO(fl_traces) *traces = fl_trace_scanner_finish(scanner);
	assert_int_equal(traces->all.count, 1);
	const struct fl_trace *trace = &traces->all.items[0];
	assert_int_equal(trace->count, starts.count);
	assert_int_equal(trace->instances.count, FL_TRACE_INSTANCES_KEPT);
	for (size_t i = 0; i < trace->instances.count; i++)
		assert_int_equal(trace->instances.items[i].line, starts.items[i]);
}

static void test_very_large_traces(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_printf(&text, "a.FooError: %01000000d\n", 0);
	for (size_t i = 1; i <= 100000; i++)
		fl_buf_printf(&text, JAVA_FRAME, i);
	for (size_t i = 1; i <= 10000; i++)
		fl_buf_printf(&text, "Caused by: a.BarError: %zu\n\tat java.util.X.y(X.java:1)\n\t... 2 more\n", i);
	FL_AUTO(fl_traces) *traces = scan(fl_buf_span(&text));
	assert_int_equal(traces->all.count, 1);
	const struct fl_trace *trace = &traces->all.items[0];
	assert_int_equal(strlen(trace->links[0].message), FL_TRACE_TEXT_KEPT);
	assert_int_equal(trace->links[0].frame_count, 100000);
	assert_int_equal(trace->link_count, 10001);
	assert_int_equal(trace->fault->line, 99999);
}

static void test_a_trace_past_the_limit_is_refused(FL_UNUSED void **state)
{
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_puts(&text, "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n");
	for (size_t i = 0; i < FL_TRACE_LINE_LIMIT; i++)
		fl_buf_puts(&text, i % 50 ? "    x\n" : "  File \"a.py\", line 1, in f\n");
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	assert_error(fl_trace_scan_text(scanner, &(struct fl_trace_origin){.input = "a.log"}, fl_buf_span(&text)),
	             "a.log:1: a trace here is longer than 1,000,000 lines");
}

static void test_the_stored_form_gives_the_same_answer(FL_UNUSED void **state)
{
	for (const char *const *name =
	         FL_ARGV("native-core-style", "java-logback-suppressed", "python-mutual", "python-json-logger");
	     *name; name++) {
		FL_AUTO(fl_traces) *traces = scan_recorded(*name);
		json_auto_t *saved = fl_traces_save(traces);
		FL_AUTO(fl_traces) *loaded = NULL;
		assert_ok(fl_traces_load(&loaded, saved));
		json_auto_t *before = fl_traces_evidence.json(traces);
		json_auto_t *after = fl_traces_evidence.json(loaded);
		assert_true(json_equal(before, after));
	}
	fl_traces *refused = NULL;
	json_auto_t *damaged = json_loads("{\"traces\": [{\"links\": 3}]}", 0, NULL);
	json_auto_t *newer = json_loads("{\"version\": 2}", 0, NULL);
	assert_error(fl_traces_load(&refused, damaged), "damaged");
	assert_error(fl_traces_load(&refused, newer), "newer");
}

static void test_the_fault_is_the_strongest_clue(FL_UNUSED void **state)
{
	FL_AUTO(fl_traces) *traces = scan_recorded("python-raise-from");
	FL_SCOPED(fl_clues) clues = {0};
	fl_traces_evidence.clues(traces, &clues);
	assert_int_equal(clues.all.count, 6);
	assert_int_equal(clues.all.items[0].line, 9);
	assert_string_equal(clues.all.items[0].reason, "made the call that raised json.decoder.JSONDecodeError");
	for (size_t i = 0; i < clues.all.count; i++)
		assert_true((clues.all.items[i].strength == 1) == (i == 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_shared_frames_are_restored),
		cmocka_unit_test(test_side_branches_stay_off_the_chain),
		cmocka_unit_test(test_recursion_and_cycles_fold),
		cmocka_unit_test(test_folding_loses_no_frame),
		cmocka_unit_test(test_classes),
		cmocka_unit_test(test_values_at_the_fault),
		cmocka_unit_test(test_a_long_value_does_not_end_a_backtrace),
		cmocka_unit_test(test_different_tests_stay_apart),
		cmocka_unit_test(test_every_instance_in_a_long_log_is_found_on_its_line),
		cmocka_unit_test(test_very_large_traces),
		cmocka_unit_test(test_a_trace_past_the_limit_is_refused),
		cmocka_unit_test(test_the_stored_form_gives_the_same_answer),
		cmocka_unit_test(test_the_fault_is_the_strongest_clue),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
