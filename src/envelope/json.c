/* The wrappers that are JSON objects: Docker's json-file driver and journalctl -o json. */
#include "faultline/base/json_scan.h"
#include "wrappers.h"

/* Takes the line end off the payload, and says whether there was one. */
static bool strip_line_end(struct fl_envelope *out)
{
	if (!fl_span_ends(out->payload, "\n"))
		return false;
	out->payload.size -= fl_span_ends(out->payload, "\r\n") ? 2 : 1;
	return true;
}

bool fl_peel_docker(struct fl_envelope *out, fl_buf *scratch)
{
	enum { SPLIT_SIZE = 16384 };
	fl_scan scan;
	if (out->payload.data[0] != '{' || !fl_scan_open(&scan, out->payload))
		return false;
	struct fl_scan_value key, value, log = {0};
	fl_span channel = {0}, time = {0};
	bool shipped = false;
	while (fl_scan_member(&scan, &key, &value)) {
		if (fl_span_is(key.text, "log"))
			log = value;
		else if (fl_span_is(key.text, "stream"))
			channel = value.text;
		else if (fl_span_is(key.text, "time"))
			time = value.text;
		else if (!log.text.data && !channel.data && !time.data && value.type != FL_SCAN_OBJECT)
			return false; /* an application's own record; giving up here keeps those fast */
		else
			shipped |= !fl_span_is(key.text, "attrs");
	}
	if (log.type != FL_SCAN_STRING || !fl_span_starts(channel, "std"))
		return false;
	fl_envelope_join_stream(out, channel);
	fl_stamp_read(time, &out->stamp);
	out->payload = fl_scan_text(&log, scratch);
	/* Log shippers add fields of their own, and trim the line feed of whole lines too. */
	out->partial = !strip_line_end(out) && (!shipped || out->payload.size == SPLIT_SIZE);
	return true;
}

/* The journal gives a message that is not printable UTF-8 as an array of bytes. */
static fl_span journal_text(const struct fl_scan_value *value, fl_buf *scratch)
{
	fl_scan scan;
	if (value->type != FL_SCAN_ARRAY || !fl_scan_open(&scan, value->text))
		return fl_scan_text(value, scratch);
	uint64_t byte;
	for (struct fl_scan_value element; fl_scan_element(&scan, &element) && fl_span_to_u64(element.text, &byte);)
		fl_buf_putc(scratch, (char)byte);
	return fl_buf_span(scratch);
}

struct journal_record {
	struct fl_scan_value message;
	fl_span time, priority, program, process;
	bool partial;
};

static void read_journal_member(struct journal_record *record, fl_span key, const struct fl_scan_value *value)
{
	if (fl_span_is(key, "MESSAGE"))
		record->message = *value;
	else if (fl_span_is(key, "__REALTIME_TIMESTAMP"))
		record->time = value->text;
	else if (fl_span_is(key, "PRIORITY"))
		record->priority = value->text;
	else if (fl_span_is(key, "SYSLOG_IDENTIFIER") || (fl_span_is(key, "_COMM") && !record->program.size))
		record->program = value->text;
	else if (fl_span_is(key, "_PID"))
		record->process = value->text;
	else if (fl_span_is(key, "CONTAINER_PARTIAL_MESSAGE"))
		record->partial = fl_span_is(value->text, "true");
}

bool fl_peel_journal(struct fl_envelope *out, fl_buf *scratch)
{
	fl_scan scan;
	if (out->payload.data[0] != '{' || fl_find_bytes(out->payload, FL_SPAN("\"__REALTIME_TIMESTAMP\"")) == FL_NONE ||
	    !fl_scan_open(&scan, out->payload))
		return false;
	struct journal_record record = {.program = FL_SPAN(""), .process = FL_SPAN("")};
	for (struct fl_scan_value key, value; fl_scan_member(&scan, &key, &value);)
		read_journal_member(&record, key.text, &value);
	if (!record.message.text.data || !record.time.data)
		return false;
	fl_envelope_join_stream(out, record.program);
	fl_envelope_join_stream(out, record.process);
	fl_stamp_read(record.time, &out->stamp);
	if (record.priority.size == 1 && record.priority.data[0] >= '0' && record.priority.data[0] <= '7')
		out->severity = record.priority.data[0] - '0';
	out->writer = record.program;
	out->partial = record.partial;
	out->payload = journal_text(&record.message, scratch);
	strip_line_end(out);
	return true;
}
