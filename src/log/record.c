/* Records with named fields: choosing among the fields, and reading JSON objects and logfmt lines. */
#include <math.h>

#include "line.h"

enum { UNSET = UINT8_MAX, DEEPEST = 3, RANKS_A_DEPTH = 10 };

void fl_facts_add_message(fl_buf *out, const struct facts *facts)
{
	FL_SCOPED(fl_buf) decoded = {0};
	fl_scan scan;
	uint64_t byte;
	if (facts->bytes && fl_scan_open(&scan, facts->message)) {
		for (struct fl_scan_value element; fl_scan_element(&scan, &element) && fl_span_to_u64(element.text, &byte);)
			fl_buf_putc(&decoded, (char)byte);
	} else if (facts->escaped) {
		fl_buf_add_unescaped(&decoded, facts->message);
	} else if (facts->from_table) {
		fl_buf_add_replaced(&decoded, facts->message, "\"\"", "\"");
	}
	fl_buf_add_uncoloured(out, decoded.size ? fl_buf_span(&decoded) : facts->message);
}

void fl_record_start(struct record *record, struct facts *facts)
{
	*facts = (struct facts){.message = FL_SPAN(""), .structured = true};
	*record = (struct record){.facts = facts};
	memset(record->ranks, UNSET, sizeof(record->ranks));
}

/* Spreadsheets count days from the end of 1899, and keep times to the millisecond. */
static bool read_serial_day(fl_span value, struct fl_stamp *stamp)
{
	enum { SERIAL_OF_1970 = 25569, DAY_MILLISECONDS = FL_DAY_SECONDS * 1000 };
	char text[32];
	double days;
	if (value.size < 5 || value.size > sizeof(text) || !fl_is_one_of(value.data[0], "345") ||
	    (value.size > 5 && !fl_is_one_of(value.data[5], ".,")))
		return false;
	memcpy(text, value.data, value.size);
	text[5] = '.';
	if (!fl_span_to_double((fl_span){text, value.size}, &days) || days < 30000 || days >= 60000)
		return false;
	int64_t milliseconds = llround((days - SERIAL_OF_1970) * DAY_MILLISECONDS);
	*stamp = (struct fl_stamp){.form = FL_STAMP_ISO,
	                           .seconds = milliseconds % DAY_MILLISECONDS / 1000,
	                           .nanoseconds = (int32_t)(milliseconds % 1000) * 1000000};
	fl_date_from_days(milliseconds / DAY_MILLISECONDS, &stamp->year, &stamp->month, &stamp->day);
	return true;
}

static bool add_time(struct record *record, fl_span value)
{
	struct fl_stamp stamp;
	if (!fl_stamp_read(value, &stamp) && !fl_stamp_read(fl_span_trim(value), &stamp) &&
	    !(fl_span_eat(&value, "\\/Date(") && fl_stamp_read(value, &stamp)) &&
	    !(record->facts->from_table && read_serial_day(value, &stamp)))
		return false;
	record->facts->stamp = stamp;
	record->clock = stamp.form == FL_STAMP_CLOCK ? value : (fl_span){0};
	return true;
}

static bool add_level(struct record *record, fl_span value, enum scale scale)
{
	enum fl_level level = fl_level_of_value(value, scale);
	if (level)
		record->facts->level = level;
	return level != FL_LEVEL_NONE;
}

static bool add_value(struct record *record, struct key key, fl_span value, bool escaped)
{
	switch (key.role) {
	case ROLE_TIME:
		return add_time(record, value);
	case ROLE_DATE:
		record->date = value;
		return true;
	case ROLE_NANOSECONDS:
		record->nanoseconds = value;
		return true;
	case ROLE_LEVEL:
		return add_level(record, value, key.scale);
	case ROLE_MESSAGE:
		record->facts->message = value;
		record->facts->escaped = escaped;
		record->facts->bytes = false;
		return true;
	case ROLE_REQUEST:
		value = fl_log_id_in_value(value);
		if (value.size)
			record->facts->request = value;
		return value.size;
	case ROLE_STATUS:
		record->status = value;
		return true;
	default:
		return false;
	}
}

void fl_record_add(struct record *record, struct key key, fl_span value, bool escaped)
{
	if (key.role && key.rank < record->ranks[key.role] && value.size && add_value(record, key, value, escaped))
		record->ranks[key.role] = key.rank;
}

/* For a record with no field named as a time: takes a value that is one. */
static void add_unnamed_time(struct record *record, fl_span value)
{
	struct fl_stamp stamp;
	if (!record->facts->stamp.form && read_whole_stamp(value, &stamp))
		record->facts->stamp = stamp;
}

/* A date field may hold the whole time, or the half that a time field lacks. */
static void use_date(struct record *record)
{
	char both[96];
	if (!record->facts->stamp.form) {
		add_time(record, record->date);
	} else if (record->clock.size && record->date.size + record->clock.size < sizeof(both)) {
		memcpy(both, record->date.data, record->date.size);
		both[record->date.size] = ' ';
		memcpy(both + record->date.size + 1, record->clock.data, record->clock.size);
		add_time(record, (fl_span){both, record->date.size + 1 + record->clock.size});
		record->clock = (fl_span){0};
	}
}

/* A shipper's record often has the program's whole line as its message. */
static enum fl_level level_in_message(struct line_reader *reader, const struct facts *facts)
{
	enum { ENOUGH = 1000 };
	if (!reader || reader->in_message)
		return FL_LEVEL_NONE;
	FL_SCOPED(fl_buf) decoded = {0};
	struct facts inner = *facts;
	inner.message = fl_span_head(inner.message, ENOUGH);
	fl_facts_add_message(&decoded, &inner);
	reader->in_message = true;
	fl_log_read_line(reader, &fl_default_style, fl_buf_span(&decoded), &inner);
	reader->in_message = false;
	return inner.stamp.form || inner.level_text.data == decoded.data || !inner.level_text.data ? inner.level
	                                                                                           : FL_LEVEL_NONE;
}

void fl_record_finish(struct record *record, struct line_reader *reader, fl_span whole)
{
	struct facts *facts = record->facts;
	uint64_t nanoseconds;
	if (record->date.size)
		use_date(record);
	if (record->nanoseconds.size && !facts->stamp.nanoseconds && fl_span_to_u64(record->nanoseconds, &nanoseconds))
		facts->stamp.nanoseconds = (int32_t)(nanoseconds % FL_SECOND);
	if (!facts->level && record->status.size) {
		facts->level = fl_level_of_status(record->status);
		facts->level = facts->level ? facts->level : fl_level_of_word(record->status);
	}
	if (!facts->request.size && facts->message.size)
		facts->request = fl_log_id_in_text(reader, facts->message);
	if (!facts->request.size)
		facts->request = fl_log_id_in_pairs(reader, whole);
	if (!facts->level && facts->message.size)
		facts->level = level_in_message(reader, facts);
	if (!facts->stamp.form && fl_span_starts(facts->message, "audit("))
		add_time(record, fl_span_from(facts->message, strlen("audit(")));
}

/*
 * What a nested member means. Anywhere it may be an ID. It is the record's time, level or message only under a key that
 * says so: {"log": {"level": ...}} is, {"last": {"level": ...}} is not.
 */
static struct key nested_key(struct key parent, struct key key, int depth)
{
	if (key.role == ROLE_VALUE || (key.role == ROLE_DATE && parent.role == ROLE_TIME))
		key = parent;
	else if (key.role != ROLE_REQUEST && (parent.role == ROLE_NONE || parent.role == ROLE_REQUEST))
		return (struct key){0};
	key.rank = (uint8_t)(key.rank % RANKS_A_DEPTH + depth * RANKS_A_DEPTH);
	return key;
}

static void add_listed_message(struct record *record, struct key key, fl_span list)
{
	fl_record_add(record, key, list, false);
	if (record->facts->message.data == list.data)
		record->facts->bytes = fl_is_digit(fl_span_at(fl_span_trim(fl_span_from(list, 1)), 0));
}

static void add_members(struct record *record, struct line_reader *reader, fl_scan *scan, struct key parent, int depth)
{
	for (struct fl_scan_value name, value; fl_scan_member(scan, &name, &value);) {
		struct key key = fl_log_cached_key(reader, name.text);
		if (depth)
			key = nested_key(parent, key, depth);
		fl_scan inner;
		if (value.type == FL_SCAN_OBJECT && depth < DEEPEST && fl_scan_open(&inner, value.text))
			add_members(record, reader, &inner, key, depth + 1);
		else if (key.role && (value.type == FL_SCAN_STRING || value.type == FL_SCAN_NUMBER))
			fl_record_add(record, key, value.text, value.escaped);
		else if (key.role == ROLE_MESSAGE && value.type == FL_SCAN_ARRAY)
			add_listed_message(record, key, value.text);
	}
}

bool fl_log_read_json(struct line_reader *reader, fl_span text, struct facts *facts)
{
	fl_scan scan;
	struct record record;
	if (!fl_scan_open(&scan, text))
		return false;
	fl_record_start(&record, facts);
	add_members(&record, reader, &scan, (struct key){0}, 0);
	/* A record that was cut short still counts, if it got as far as its time or level. */
	if (!scan.started || (!scan.closed && !facts->stamp.form && !facts->level))
		return false;
	fl_record_finish(&record, reader, text);
	if (!facts->stamp.form && fl_scan_open(&scan, text)) {
		for (struct fl_scan_value name, value; fl_scan_member(&scan, &name, &value);)
			add_unnamed_time(&record, value.text);
	}
	return true;
}

static inline bool is_key_byte(char byte)
{
	return fl_is_alnum(byte) || fl_is_one_of(byte, "_.-@");
}

bool fl_logfmt_next(fl_span *rest, fl_span *key, struct fl_scan_value *value)
{
	const char *at = rest->data, *end = fl_span_end(*rest);
	while (at < end) {
		const char *start = at;
		at = fl_find_either(at, end, '=', ' ');
		if (at == end)
			break;
		*key = fl_span_between(start, at);
		if (*at++ == ' ' || !key->size || !is_key_byte(*start))
			continue;
		*rest = fl_span_between(at, end);
		if (at < end && *at == '"' && fl_scan_take(rest, value))
			return true;
		*value = (struct fl_scan_value){FL_SCAN_STRING, false, fl_span_between(at, fl_find_either(at, end, ' ', '\t'))};
		*rest = fl_span_from(*rest, value->text.size + 1);
		return true;
	}
	return false;
}

bool fl_log_read_export(struct line_reader *reader, fl_span text, struct facts *facts)
{
	struct record record;
	fl_record_start(&record, facts);
	for (fl_span rest = text, line, name, value; fl_span_next_line(&rest, &line);) {
		if (fl_span_cut(line, "=", &name, &value))
			fl_record_add(&record, fl_log_cached_key(reader, name), value, false);
	}
	fl_record_finish(&record, reader, facts->message);
	return true;
}

bool fl_log_read_logfmt(struct line_reader *reader, fl_span line, struct facts *facts)
{
	size_t size = 0;
	while (size < line.size && !fl_is_digit(line.data[0]) && is_key_byte(line.data[size]))
		size++;
	if (!size || fl_span_at(line, size) != '=')
		return false;
	struct record record;
	struct fl_scan_value value;
	fl_record_start(&record, facts);
	for (fl_span rest = line, name; fl_logfmt_next(&rest, &name, &value);)
		fl_record_add(&record, fl_log_cached_key(reader, name), value.text, value.escaped);
	fl_record_finish(&record, reader, line);
	return facts->stamp.form || facts->level || facts->message.size;
}
