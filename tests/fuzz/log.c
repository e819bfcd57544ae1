/* Any text must give a timeline whose entries are in order, can be read back, and can be asked about. */
#include "faultline/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_all(const fl_timeline *timeline)
{
	FL_AUTO(fl_log_reader) *reader = fl_log_reader_new(timeline);
	FL_SCOPED(fl_buf) text = {0};
	int64_t last = INT64_MIN;
	for (size_t position = 0; position < fl_timeline_overview(timeline)->entries; position++) {
		const struct fl_log_entry *entry = fl_log_read(reader, position);
		if (entry->gone || entry->mark.time < last || fl_timeline_find(timeline, entry->mark.serial) != position)
			abort();
		last = entry->mark.time;
		fl_log_add_json(&text, entry);
		fl_log_add_text(&text, reader);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct fl_log_input input = {.name = "a", .text = {(const char *)data, size}};
	FL_AUTO(fl_timeline) *timeline = NULL;
	if (fl_timeline_of_texts(&timeline, NULL, &input, 1))
		abort();
	read_all(timeline);
	FL_AUTO(fl_timeline) *asked = NULL;
	FL_SCOPED(fl_buf) text = {0};
	const struct fl_log_question question = {
		.view = (enum fl_log_view)(size % 4), .request = size % 3 ? "req-1" : NULL, .explain = true};
	if (fl_timeline_ask(&asked, NULL, timeline, &question, NULL))
		abort();
	fl_timeline_text(asked, &text);
	json_decref(fl_timeline_json(asked));
	return 0;
}
