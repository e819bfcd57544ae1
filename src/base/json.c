/* Conveniences over jansson. */
#include "faultline/base/json.h"

#include <math.h>

#include "faultline/base/reader.h"
#include "faultline/base/unicode.h"

json_t *fl_json_span(fl_span text)
{
	if (fl_utf8_valid(text))
		return json_stringn_nocheck(text.size ? text.data : "", text.size);
	FL_SCOPED(fl_buf) valid = {0};
	while (text.size)
		fl_buf_add_utf8(&valid, (uint32_t)fl_utf8_next(&text));
	return json_stringn_nocheck(valid.data, valid.size);
}

json_t *fl_json_text(const char *text)
{
	return text ? fl_json_span(fl_span_of(text)) : json_null();
}

json_t *fl_json_number(double value)
{
	if (isnan(value))
		return json_null();
	return isinf(value) ? json_string(value > 0 ? "inf" : "-inf") : json_real(value);
}

json_t *fl_json_texts(const char *const *texts)
{
	json_t *array = json_array();
	for (; texts && *texts; texts++)
		json_array_append_new(array, fl_json_text(*texts));
	return array;
}

const char *fl_json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

int64_t fl_json_get_int(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

double fl_json_get_number(const json_t *object, const char *key)
{
	const char *word = fl_json_get_text(object, key);
	if (fl_str_equal(word, "inf"))
		return INFINITY;
	return fl_str_equal(word, "-inf") ? -INFINITY : json_number_value(json_object_get(object, key));
}

bool fl_json_get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void fl_json_get_texts(const json_t *object, const char *key, fl_strings *out)
{
	const json_t *array = json_object_get(object, key);
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (json_is_string(json_array_get(array, i)))
			fl_strings_add(out, json_string_value(json_array_get(array, i)));
	}
}

/* Appends DEL or a character outside ASCII, as it may stand in a JSON string. */
static void add_high_character(fl_buf *buf, fl_span *rest)
{
	int32_t character = fl_utf8_next(rest);
	if (character == 0x7f || fl_is_hidden_control(character))
		fl_buf_printf(buf, "\\u%04x", (unsigned)character);
	else
		fl_buf_add_utf8(buf, (uint32_t)character);
}

void fl_buf_add_json(fl_buf *buf, const json_t *value, bool indented)
{
	size_t layout = indented ? JSON_INDENT(2) : JSON_COMPACT;
	FL_AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | layout);
	for (fl_span rest = fl_span_of(text ? text : "null"); rest.size;) {
		size_t plain = 0;
		while (plain < rest.size && (unsigned char)rest.data[plain] < 0x7f)
			plain++;
		fl_buf_add(buf, fl_span_head(rest, plain));
		rest = fl_span_from(rest, plain);
		if (rest.size)
			add_high_character(buf, &rest);
	}
}

static bool needs_no_escape(char byte)
{
	return (unsigned char)(byte - ' ') < 0x7f - ' ' && byte != '"' && byte != '\\';
}

static void add_ascii_escape(fl_buf *buf, char byte)
{
	static const char letters[0x7f] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
	char letter = letters[(unsigned char)byte];
	if (letter)
		fl_buf_add(buf, (fl_span){(char[]){'\\', letter}, 2});
	else
		fl_buf_printf(buf, "\\u%04x", (unsigned)byte);
}

void fl_buf_add_json_string(fl_buf *buf, fl_span text)
{
	fl_buf_putc(buf, '"');
	while (text.size) {
		size_t plain = 0;
		while (plain < text.size && needs_no_escape(text.data[plain]))
			plain++;
		fl_buf_add(buf, fl_span_head(text, plain));
		text = fl_span_from(text, plain);
		if (text.size && (unsigned char)text.data[0] >= 0x7f) {
			add_high_character(buf, &text);
		} else if (text.size) {
			add_ascii_escape(buf, text.data[0]);
			text = fl_span_from(text, 1);
		}
	}
	fl_buf_putc(buf, '"');
}

fl_error *fl_json_read(json_t **out, fl_task *task, const char *path, size_t limit)
{
	FL_SCOPED(fl_buf) text = {0};
	FL_TRY(fl_text_read(task, path, limit, &text));
	json_error_t problem;
	json_t *document = json_loadb(fl_buf_str(&text), text.size, JSON_ALLOW_NUL | JSON_DECODE_ANY, &problem);
	if (!document)
		return fl_error_new(FL_EINPUT, "%s:%d: this is not valid JSON: %s", path, FL_MAX(problem.line, 1),
		                    problem.text);
	*out = document;
	return NULL;
}
