/* Scanning JSON in place. */
#include "faultline/base/json_scan.h"

#include "faultline/base/bytes.h"
#include "faultline/base/unicode.h"

static inline const char *skip_space(const char *at, const char *end)
{
	while (at < end && fl_is_space(*at))
		at++;
	return at;
}

/* The closing quote of the string whose contents start at `at`, or NULL. */
static inline const char *string_end(const char *at, const char *end, bool *escaped)
{
	for (;;) {
		at = fl_find_either(at, end, '"', '\\');
		if (at < end && *at == '"')
			return at;
		if (end - at < 2)
			return NULL;
		*escaped = true;
		at += 2;
	}
}

static const char *container_end(const char *at, const char *end)
{
	char closers[FL_SCAN_DEPTH_LIMIT];
	size_t depth = 0;
	for (bool escaped; at < end; at++) {
		if (*at == '"') {
			if (!(at = string_end(at + 1, end, &escaped)))
				return NULL;
		} else if (*at == '{' || *at == '[') {
			if (depth == FL_SCAN_DEPTH_LIMIT)
				return NULL;
			closers[depth++] = *at == '{' ? '}' : ']';
		} else if (*at == '}' || *at == ']') {
			if (depth == 0 || closers[--depth] != *at)
				return NULL;
			if (depth == 0)
				return at + 1;
		}
	}
	return NULL;
}

static const char *number_end(const char *at, const char *end)
{
	const char *digits = at + (*at == '-');
	for (at = digits; at < end && fl_is_digit(*at);)
		at++;
	if (at == digits)
		return NULL;
	if (end - at > 1 && *at == '.' && fl_is_digit(at[1])) {
		for (at++; at < end && fl_is_digit(*at);)
			at++;
	}
	if (end - at > 1 && (*at | 0x20) == 'e') {
		digits = at + 1 + (at[1] == '-' || at[1] == '+');
		while (digits < end && fl_is_digit(*digits))
			at = ++digits;
	}
	return at;
}

static const char *word_end(const char *at, const char *end, enum fl_scan_type *type)
{
	static const struct {
		const char *text;
		enum fl_scan_type type;
	} words[] = {
		{"null", FL_SCAN_NULL},  {"true", FL_SCAN_BOOL},       {"false", FL_SCAN_BOOL},
		{"NaN", FL_SCAN_NUMBER}, {"Infinity", FL_SCAN_NUMBER}, {"-Infinity", FL_SCAN_NUMBER},
	};
	for (size_t i = 0; i < FL_COUNT(words); i++) {
		if (fl_span_starts(fl_span_between(at, end), words[i].text)) {
			*type = words[i].type;
			return at + strlen(words[i].text);
		}
	}
	return NULL;
}

/* Reads the value at `at` and returns where it ends, or NULL. */
__attribute__((always_inline)) static inline const char *read_value(const char *at, const char *end,
                                                                    struct fl_scan_value *value)
{
	if (at == end)
		return NULL;
	const char *stop;
	value->escaped = false;
	if (*at == '"') {
		if (!(stop = string_end(at + 1, end, &value->escaped)))
			return NULL;
		value->type = FL_SCAN_STRING;
		value->text = fl_span_between(at + 1, stop);
		return stop + 1;
	}
	if (*at == '{' || *at == '[') {
		value->type = *at == '{' ? FL_SCAN_OBJECT : FL_SCAN_ARRAY;
		stop = container_end(at, end);
	} else if ((stop = number_end(at, end))) {
		value->type = FL_SCAN_NUMBER;
	} else {
		stop = word_end(at, end, &value->type);
	}
	if (stop)
		value->text = fl_span_between(at, stop);
	return stop;
}

bool fl_scan_open(fl_scan *scan, fl_span text)
{
	*scan = (fl_scan){0};
	if (text.size == 0)
		return false;
	const char *end = text.data + text.size, *at = skip_space(text.data, end);
	if (at == end || (*at != '{' && *at != '['))
		return false;
	*scan = (fl_scan){.at = at + 1, .end = end, .closer = *at == '{' ? '}' : ']'};
	return true;
}

/* Where the next member or element starts; NULL if there is none. */
static inline const char *next_item(fl_scan *scan, char closer)
{
	if (scan->closed || scan->closer != closer)
		return NULL;
	const char *at = skip_space(scan->at, scan->end);
	if (at == scan->end)
		return NULL;
	if (*at == closer) {
		scan->closed = true;
		scan->at = at + 1;
		return NULL;
	}
	if (!scan->started)
		return at;
	return *at == ',' ? skip_space(at + 1, scan->end) : NULL;
}

static inline bool finish_item(fl_scan *scan, const char *at, struct fl_scan_value *value)
{
	if (!(at = read_value(at, scan->end, value)))
		return false;
	scan->at = at;
	scan->started = true;
	return true;
}

bool fl_scan_member(fl_scan *scan, struct fl_scan_value *key, struct fl_scan_value *value)
{
	const char *at = next_item(scan, '}'), *end = scan->end;
	if (!at || at == end || *at != '"' || !(at = read_value(at, end, key)))
		return false;
	at = skip_space(at, end);
	return at < end && *at == ':' && finish_item(scan, skip_space(at + 1, end), value);
}

bool fl_scan_element(fl_scan *scan, struct fl_scan_value *value)
{
	const char *at = next_item(scan, ']');
	return at && finish_item(scan, at, value);
}

bool fl_scan_complete(const fl_scan *scan)
{
	return scan->closed && skip_space(scan->at, scan->end) == scan->end;
}

bool fl_scan_take(fl_span *rest, struct fl_scan_value *value)
{
	if (rest->size == 0)
		return false;
	const char *end = rest->data + rest->size;
	const char *stop = read_value(skip_space(rest->data, end), end, value);
	if (stop)
		*rest = fl_span_between(stop, end);
	return stop != NULL;
}

bool fl_scan_find(fl_span object, const char *key, struct fl_scan_value *value)
{
	fl_scan scan;
	fl_span wanted = fl_span_of(key);
	fl_scan_open(&scan, object);
	for (struct fl_scan_value name; fl_scan_member(&scan, &name, value);) {
		if (fl_span_equal(name.text, wanted))
			return true;
	}
	return false;
}

/* Takes a \uXXXX escape off `rest`. */
static bool take_code_unit(fl_span *rest, uint32_t *unit)
{
	if (rest->size < 6 || !fl_span_starts(*rest, "\\u"))
		return false;
	*unit = 0;
	for (size_t i = 2; i < 6; i++) {
		char digit = rest->data[i];
		if (!fl_is_hex(digit))
			return false;
		*unit = *unit * 16 + (uint32_t)(fl_is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
	}
	*rest = fl_span_from(*rest, 6);
	return true;
}

static bool take_character(fl_span *rest, uint32_t *character)
{
	if (!take_code_unit(rest, character))
		return false;
	if (*character < 0xD800 || *character > 0xDFFF)
		return true;
	fl_span after = *rest;
	uint32_t low;
	if (*character < 0xDC00 && take_code_unit(&after, &low) && low >= 0xDC00 && low <= 0xDFFF) {
		*character = 0x10000 + ((*character - 0xD800) << 10) + (low - 0xDC00);
		*rest = after;
	} else {
		*character = 0xFFFD;
	}
	return true;
}

void fl_buf_add_unescaped(fl_buf *buf, fl_span text)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	while (text.size) {
		const char *slash = memchr(text.data, '\\', text.size);
		size_t plain = slash ? (size_t)(slash - text.data) : text.size;
		fl_buf_add(buf, fl_span_head(text, plain));
		text = fl_span_from(text, plain);
		const char *letter = text.size > 1 ? memchr(letters, text.data[1], sizeof(letters) - 1) : NULL;
		uint32_t character;
		if (letter) {
			fl_buf_putc(buf, meanings[letter - letters]);
			text = fl_span_from(text, 2);
		} else if (take_character(&text, &character)) {
			fl_buf_add_utf8(buf, character);
		} else if (text.size) {
			fl_buf_putc(buf, '\\');
			text = fl_span_from(text, 1);
		}
	}
}

fl_span fl_scan_text(const struct fl_scan_value *value, fl_buf *scratch)
{
	if (!value->escaped)
		return value->text;
	fl_buf_resize(scratch, 0);
	fl_buf_add_unescaped(scratch, value->text);
	return fl_buf_span(scratch);
}
