#include "explain.h"

#include "faultline/rank.h"
#include "faultline/slice.h"

/* Appends "--" and the command after it, and the standard input that it was given. */
static bool recall_command(struct view *view, const char *verb, bool with_input, fl_strings *out, bool *restored)
{
	FL_SCOPED(fl_strings) words = {0};
	FL_AUTO(fl_call) *call = NULL;
	if (!fl_case_recall(view_case(view), verb, &words, restored))
		return false;
	FL_AUTO(fl_error) *error = fl_call_parse(&call, fl_strings_argv(&words));
	if (error || !call->command.count || (fl_str_equal(verb, "diagnose") && fl_call_has(call, "failing")))
		return false;
	if (with_input && fl_str_equal(verb, "slice") && fl_call_has(call, "input"))
		fl_strings_extend(out, FL_ARGV("--input", fl_call_value(call, "input")));
	fl_strings_add(out, "--");
	fl_strings_extend(out, fl_strings_argv(&call->command));
	return true;
}

void explain_run(struct view *view, const char *const *words)
{
	const fl_test_run *run = view_data(view, FL_TEST_RUN);
	bool restored = false, is_slice = fl_str_equal(words[0], "slice");
	FL_SCOPED(fl_strings) all = {0};
	fl_strings_extend(&all, words);
	if (run && run->command.count) {
		restored = fl_evidence_restored(view_evidence(view, FL_TEST_RUN));
		fl_strings_add(&all, "--");
		fl_strings_extend(&all, fl_strings_argv(&run->command));
	} else if (!recall_command(view, "slice", is_slice, &all, &restored) &&
	           !recall_command(view, "diagnose", false, &all, &restored)) {
		ui_say(view, "There is no test command yet. Try :%s -- pytest", words[0]);
		return;
	}
	if (restored)
		ui_run_confirmed(view, NULL, fl_strings_argv(&all));
	else
		ui_run(view, fl_strings_argv(&all));
}

void explain_add_place(ui_line *out, const char *file, uint32_t line, int width)
{
	FL_AUTO_FREE char *place = fl_format("%s:%u", file, line);
	line_cell(out, ROLE_DIM, text_width(fl_span_of(place)) > width ? fl_path_name(place) : place, width, FIT_PATH);
}

const char *explain_failing_test(const struct view *view)
{
	const fl_test_run *run = view_data(view, FL_TEST_RUN);
	const fl_slice *slice = view_data(view, FL_SLICE);
	if (slice && slice->test)
		return slice->test;
	for (size_t i = 0; run && i < run->spectrum->tests.count; i++) {
		if (run->spectrum->tests.items[i].verdict == FL_TEST_FAILED)
			return run->spectrum->tests.items[i].id;
	}
	return NULL;
}
