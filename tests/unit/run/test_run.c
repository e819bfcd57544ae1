/* Real child processes. */
#include <signal.h>

#include "faultline/run.h"
#include "support.h"

#define SHELL(script) FL_ARGV("sh", "-c", script)

static void streams_status_and_environment_arrive(FL_UNUSED void **state)
{
	FL_SCOPED(fl_outcome) outcome = {0};
	struct fl_command command = {.argv = SHELL("cat; echo \"$A${HOME-unset}$PWD\" >&2; exit 3"),
	                             .folder = "/",
	                             .env = FL_ARGV("A=0", "A=1", "HOME"),
	                             .input = FL_SPAN("in")};
	assert_ok(fl_run(NULL, &command, &outcome));
	assert_int_equal(outcome.status, 3);
	assert_string_equal(outcome.output.data, "in");
	assert_string_equal(outcome.errors.data, "1unset/\n");
	assert_ok(fl_run(NULL, &(struct fl_command){.argv = SHELL("kill -TERM $$")}, &outcome));
	assert_int_equal(outcome.signal, SIGTERM);
	assert_error(fl_run(NULL, &(struct fl_command){.argv = FL_ARGV("no-such-program")}, &outcome), "command not found");
}

static void long_output_keeps_both_ends_and_unread_input_is_harmless(FL_UNUSED void **state)
{
	FL_SCOPED(fl_outcome) outcome = {0};
	FL_AUTO_FREE char *input = fl_alloc(1 << 20, 1);
	struct fl_command command = {.argv = SHELL("exec <&-; seq 100000"), .input = {input, 1 << 20}, .capture_limit = 14};
	assert_ok(fl_run(NULL, &command, &outcome));
	assert_string_equal(outcome.output.data, "1\n2\n3\n4100000\n");
	assert_true(outcome.clipped);
}

static void cancel_at_output(void *task, FL_UNUSED fl_span bytes, FL_UNUSED bool is_error)
{
	fl_task_cancel(task);
}

/* The reader of the FIFO sees its end only when the grandchild, which ignores TERM, has died too. */
static void a_cancel_ends_the_whole_group(FL_UNUSED void **state)
{
	FL_SCOPED(fl_scratch) scratch = {0};
	FL_SCOPED(fl_outcome) outcome = {0};
	FL_AUTO(fl_task) *task = fl_task_new(NULL);
	FL_AUTO(fl_reader) *reader = NULL;
	assert_ok(fl_scratch_make(&scratch));
	FL_AUTO_FREE char *fifo = fl_path_join(scratch.path, "fifo");
	assert_ok(fl_run_checked(NULL, &(struct fl_command){.argv = FL_ARGV("mkfifo", fifo)}, NULL));
	assert_ok(fl_reader_open(&reader, NULL, fifo));
	struct fl_command command = {.argv = SHELL("(trap '' TERM; exec 3>fifo; echo up; sleep 30; echo alive >&3) & wait"),
	                             .folder = scratch.path,
	                             .on_output = cancel_at_output,
	                             .user = task};
	assert_error(fl_run(task, &command, &outcome), "cancelled");
	assert_string_equal(outcome.output.data, "up\n");
	assert_int_equal(fl_reader_peek(reader).size, 0);
}

static void the_time_limit_is_reported(FL_UNUSED void **state)
{
	FL_SCOPED(fl_outcome) outcome = {0};
	assert_ok(fl_run(NULL, &(struct fl_command){.argv = FL_ARGV("sleep", "30"), .time_limit = 0.05}, &outcome));
	assert_true(outcome.timed_out);
	assert_int_equal(outcome.status, 128 + SIGTERM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streams_status_and_environment_arrive),
		cmocka_unit_test(long_output_keeps_both_ends_and_unread_input_is_harmless),
		cmocka_unit_test(a_cancel_ends_the_whole_group),
		cmocka_unit_test(the_time_limit_is_reported),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
