/* Records that are not one a line: JSON arrays, indented objects, batches such as OTLP's, and the journal's export. */
#include "layout.h"

enum { DEEPEST = 8, BYTES_TO_CHECK = 4096 };

struct search {
	void (*found)(void *user, fl_span record);
	void *user;
};

/* Members whose elements are records, or lead to them. */
static bool holds_records(fl_span name, const struct fl_scan_value *value)
{
	static const char *const names[] = {"resourceLogs", "scopeLogs",   "logRecords", "resource_logs",
	                                    "scope_logs",   "log_records", "Records",    "records",
	                                    "events",       "logEvents",   "entries",    "logs"};
	for (size_t i = 0; value->type == FL_SCAN_ARRAY && i < FL_COUNT(names); i++) {
		if (fl_span_is(name, names[i]))
			return true;
	}
	return false;
}

static void find_records(const struct search *search, fl_span container, int depth)
{
	fl_scan scan;
	struct fl_scan_value name, value;
	bool batch = false;
	fl_scan_open(&scan, container);
	while (fl_scan_element(&scan, &value)) {
		batch = true;
		if (value.type >= FL_SCAN_ARRAY && depth < DEEPEST)
			find_records(search, value.text, depth + 1);
		else if (value.text.size)
			search->found(search->user, value.text);
	}
	while (depth < DEEPEST && fl_scan_member(&scan, &name, &value)) {
		if (holds_records(name.text, &value) && value.text.size > 2) {
			batch = true;
			find_records(search, value.text, depth + 1);
		}
	}
	if (!batch && container.data[0] == '{')
		search->found(search->user, container);
}

void fl_document_records(fl_span text, void (*found)(void *user, fl_span record), void *user)
{
	const struct search search = {found, user};
	/* Top-level brackets are stepped over, not matched, so that a document cut short gives the records it has. */
	int unclosed = 0;
	while (text.size) {
		struct fl_scan_value value;
		fl_span line;
		if (fl_is_space(text.data[0]) || fl_is_one_of(text.data[0], "[],")) {
			text = fl_span_from(text, 1);
		} else if (text.data[0] == '{' && unclosed < DEEPEST && fl_scan_take(&text, &value)) {
			find_records(&search, value.text, 0);
		} else if (fl_span_starts(text, EXPORT_START)) {
			line = fl_span_head(text, fl_span_find(text, "\n" EXPORT_START));
			text = fl_span_from(text, line.size);
			found(user, fl_span_trim(line));
		} else {
			unclosed += text.data[0] == '{'; /* each costs a scan to the end */
			fl_span_next_line(&text, &line);
			if (fl_span_trim(line).size > 2)
				found(user, line);
		}
	}
}

bool fl_document_detect(fl_span start)
{
	fl_span text = fl_span_trim(fl_span_head(start, BYTES_TO_CHECK)), line;
	if (fl_span_starts(text, EXPORT_START))
		return true;
	bool array = fl_span_eat(&text, "[");
	text = fl_span_trim(text);
	if (!fl_span_eat(&text, "{") || !fl_span_starts(fl_span_trim(text), "\""))
		return false;
	if (array || (fl_span_cut(text, "\n", &line, NULL) && !fl_span_trim(line).size))
		return true;
	fl_span name, rest;
	struct fl_scan_value list = {.type = FL_SCAN_ARRAY};
	return fl_span_cut(fl_span_from(fl_span_trim(text), 1), "\":", &name, &rest) && holds_records(name, &list) &&
	       fl_span_starts(fl_span_trim(rest), "[");
}
