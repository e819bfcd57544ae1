#include <unistd.h>

#include "faultline/log.h"
#include "support.h"

static fl_timeline *timeline_of(const char *text)
{
	fl_timeline *timeline;
	assert_ok(fl_timeline_of_texts(&timeline, NULL, &(struct fl_log_input){.name = "a", .text = fl_span_of(text)}, 1));
	return timeline;
}

static void one_line_needs_no_file(FL_UNUSED void **state)
{
	struct fl_log_line line;
	assert_true(fl_log_line_read(FL_SPAN("2025-03-14 09:15:00,1 [main] ERROR c.e.Depot - [req-7] no stock"), &line));
	assert_int_equal(line.level, FL_LEVEL_ERROR);
	assert_span(line.request, "req-7");
	assert_span(line.message, "no stock");
	assert_false(fl_log_line_read(FL_SPAN("there was an ERROR in [request-handler-3]"), &line));
	assert_int_equal(line.request.size, 0);
}

static void an_id_matches_as_a_whole_token(FL_UNUSED void **state)
{
	FL_AUTO(fl_timeline) *whole =
		timeline_of("(r-1)\n/jobs/r-1/run\nr-1- x\n{\"msg\":\"a\\nr-1\"}\nr-12\nr-1-retry\nsubr-1\nr-1_b\nx-r-1\n");
	FL_AUTO(fl_timeline) *asked = NULL;
	assert_ok(fl_timeline_ask(&asked, NULL, whole, &(struct fl_log_question){.request = "r-1"}, NULL));
	assert_int_equal(fl_timeline_answer(asked)->rows, 4);
	assert_int_equal(fl_timeline_row(asked, 3), 3);
}

static void values_merge_and_outcomes_do_not(FL_UNUSED void **state)
{
	static const char *const expected[] = {"request received",      "request completed",   "request aborted",
	                                       "sent <*> bytes to <*>", "login with mode=<*>", "Invalid user <*> from <*>"};
	FL_AUTO(fl_timeline) *timeline = timeline_of(
		"request received\nrequest completed\nrequest aborted\n"
		"sent 9 bytes to /tmp/a\nsent 1200 bytes (1.2 KB) to db.example.com:80\n"
		"login with mode=fast\nlogin with mode=slow\n"
		"Invalid user ann from 192.0.2.1\nInvalid user bob from 192.0.2.1\nInvalid user cy from 192.0.2.7\n");
	const struct fl_log_overview *overview = fl_timeline_overview(timeline);
	assert_int_equal(overview->template_count, FL_COUNT(expected));
	for (size_t i = 0; i < FL_COUNT(expected); i++)
		assert_string_equal(overview->templates[i].text, expected[i]);
}

/* Layouts whose entries span lines. Each takes a time and the entry's number. */
static const struct layout {
	const char *header, *entry, *long_entry;
	size_t long_lines;
} layouts[] = {
	{"", "%s INFO step %zu\n", "%s ERROR step %zu\nx.BadException: no\n\tat a.B.c(B.java:1)\n", 3},
	{"Time,Level,Message\n", "%s,INFO,step %zu\n", "%s,ERROR,\"step %zu\nmore, and\nmore\"\n", 3},
	{"", "%s stdout F INFO step %zu\n", "%s stdout P ERROR st\n2025-03-14T00:00:00Z stdout F ep %zu\n", 2},
};

struct written {
	int64_t time;
	uint32_t line;
};

/* More than a chunk of entries, a little out of order. */
static void write_log(const struct layout *layout, fl_buf *text, struct written *entries, size_t count)
{
	uint64_t seed = 7;
	uint32_t line = 1 + (*layout->header != '\0');
	fl_buf_puts(text, layout->header);
	for (size_t i = 0; i < count; i++) {
		FL_SCOPED(fl_buf) time = {0};
		bool is_long = random_below(&seed, 8) == 0;
		entries[i] = (struct written){1741943700 * FL_SECOND + (int64_t)(i + random_below(&seed, 50)) * 1000000, line};
		fl_buf_add_instant(&time, entries[i].time);
		fl_buf_printf(text, is_long ? layout->long_entry : layout->entry, time.data, i);
		line += is_long ? (uint32_t)layout->long_lines : 1;
	}
}

static bool count_snapshot(void *user, FL_UNUSED const fl_timeline *snapshot)
{
	++*(size_t *)user;
	return true;
}

static void assert_holds(const fl_timeline *timeline, const struct written *entries, size_t count)
{
	FL_AUTO(fl_log_reader) *reader = fl_log_reader_new(timeline);
	struct fl_log_mark last = {0};
	assert_int_equal(fl_timeline_overview(timeline)->entries, count);
	for (size_t position = 0; position < count; position++) {
		const struct fl_log_entry *entry = fl_log_read(reader, position);
		uint64_t number;
		assert_true(fl_span_to_u64(fl_span_from(entry->message, strlen("step ")), &number));
		assert_true(entry->mark.time == entries[number].time && entry->mark.line == entries[number].line);
		assert_true(entry->mark.time > last.time || (entry->mark.time == last.time && entry->mark.line > last.line));
		last = entry->mark;
		if (position % 500 == 0)
			assert_int_equal(fl_timeline_find_line(timeline, 0, last.line), position);
	}
}

static void chunks_and_rounds_lose_nothing(FL_UNUSED void **state)
{
	enum { COUNT = 30000 };
	FL_AUTO_FREE struct written *entries = fl_alloc(COUNT, sizeof(*entries));
	for (size_t i = 0; i < FL_COUNT(layouts); i++) {
		FL_SCOPED(fl_buf) text = {0};
		FL_AUTO(fl_timeline) *timeline = NULL;
		size_t snapshots = 0;
		write_log(&layouts[i], &text, entries, COUNT);
		struct fl_log_plan plan = {.inputs = &(struct fl_log_input){.name = "a", .text = fl_buf_span(&text)},
		                           .input_count = 1,
		                           .watch = count_snapshot,
		                           .watch_partial = true,
		                           .user = &snapshots};
		assert_ok(fl_timeline_load(&timeline, NULL, &plan));
		assert_true(snapshots >= 2);
		assert_holds(timeline, entries, COUNT);
	}
}

static void a_file_that_shrinks_leaves_its_templates(FL_UNUSED void **state)
{
	enum { COUNT = 8000 };
	FL_AUTO_FREE struct written *entries = fl_alloc(COUNT, sizeof(*entries));
	FL_SCOPED(fl_scratch) scratch = {0};
	FL_SCOPED(fl_buf) text = {0};
	FL_AUTO(fl_timeline) *timeline = NULL;
	write_log(&layouts[0], &text, entries, COUNT);
	FL_AUTO_FREE char *path = scratch_file(&scratch, "a.log", fl_buf_span(&text));
	assert_ok(fl_timeline_load(
		&timeline, NULL,
		&(struct fl_log_plan){.inputs = &(struct fl_log_input){.name = "a", .path = path}, .input_count = 1}));
	assert_int_equal(truncate(path, 1000), 0);
	FL_AUTO(fl_log_reader) *reader = fl_log_reader_new(timeline);
	const struct fl_log_entry *entry = fl_log_read(reader, COUNT - 1);
	assert_true(entry->gone);
	assert_span(entry->text, "step <*>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_line_needs_no_file),
		cmocka_unit_test(an_id_matches_as_a_whole_token),
		cmocka_unit_test(values_merge_and_outcomes_do_not),
		cmocka_unit_test(chunks_and_rounds_lose_nothing),
		cmocka_unit_test(a_file_that_shrinks_leaves_its_templates),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
