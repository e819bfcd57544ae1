/* Searching, splitting and converting spans. */
#include <math.h>

#include "faultline/base/bytes.h"

static char lowered(char byte)
{
	return fl_is_upper(byte) ? (char)(byte | 0x20) : byte;
}

/* Not strncasecmp, to which "INFO" is not "info" in a Turkish locale. */
bool fl_span_is_nocase(fl_span span, const char *text)
{
	size_t at = 0;
	while (at < span.size && text[at] && lowered(span.data[at]) == lowered(text[at]))
		at++;
	return at == span.size && !text[at];
}

static bool is_blank(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

fl_span fl_span_trim(fl_span span)
{
	while (span.size && is_blank(span.data[0]))
		span = fl_span_from(span, 1);
	while (span.size && is_blank(span.data[span.size - 1]))
		span.size--;
	return span;
}

size_t fl_span_find(fl_span span, const char *needle)
{
	const char *found = memmem(span.size ? span.data : "", span.size, needle, strlen(needle));
	return !found ? FL_NONE : span.size ? (size_t)(found - span.data) : 0;
}

size_t fl_span_rfind(fl_span span, const char *needle)
{
	size_t size = strlen(needle);
	if (size == 0)
		return span.size;
	for (size_t end = span.size; end >= size; end--) {
		if (span.data[end - size] == needle[0] && memcmp(span.data + end - size, needle, size) == 0)
			return end - size;
	}
	return FL_NONE;
}

bool fl_span_cut(fl_span span, const char *separator, fl_span *before, fl_span *after)
{
	size_t at = fl_span_find(span, separator);
	if (at == FL_NONE)
		return false;
	if (before)
		*before = fl_span_head(span, at);
	if (after)
		*after = fl_span_from(span, at + strlen(separator));
	return true;
}

bool fl_span_next(fl_span *rest, char separator, fl_span *field)
{
	if (!rest->size)
		return false;
	const char *end = memchr(rest->data, separator, rest->size);
	fl_span taken = fl_span_head(*rest, end ? (size_t)(end - rest->data) : rest->size);
	*rest = fl_span_from(*rest, taken.size + 1);
	*field = taken;
	return true;
}

bool fl_span_next_line(fl_span *rest, fl_span *line)
{
	if (!fl_span_next(rest, '\n', line))
		return false;
	if (line->size && line->data[line->size - 1] == '\r')
		line->size--;
	return true;
}

size_t fl_span_count_lines(fl_span text)
{
	return fl_count_byte(text, '\n') + (text.size && !fl_span_ends(text, "\n"));
}

bool fl_span_to_u64(fl_span span, uint64_t *out)
{
	uint64_t value = 0;
	for (size_t i = 0; i < span.size; i++) {
		unsigned digit = (unsigned char)span.data[i] - (unsigned)'0';
		if (digit > 9 || __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value))
			return false;
	}
	if (span.size)
		*out = value;
	return span.size > 0;
}

bool fl_span_to_i64(fl_span span, int64_t *out)
{
	bool negative = fl_span_eat(&span, "-");
	if (!negative)
		fl_span_eat(&span, "+");
	uint64_t magnitude;
	if (!fl_span_to_u64(span, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*out = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

/* The program never sets LC_NUMERIC, so strtod's decimal mark is always a point. */
bool fl_span_to_double(fl_span span, double *out)
{
	char text[400];
	if (span.size == 0 || span.size >= sizeof text)
		return false;
	memcpy(text, span.data, span.size);
	text[span.size] = '\0';
	if (strspn(text, "0123456789+-.eE") != span.size)
		return false;
	char *end;
	double value = strtod(text, &end);
	if (end != text + span.size || !isfinite(value))
		return false;
	*out = value;
	return true;
}

bool fl_span_to_seconds(fl_span span, double *out)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"", 1}};

	for (size_t i = 0; i < FL_COUNT(units); i++) {
		double number;
		if (fl_span_ends(span, units[i].suffix) &&
		    fl_span_to_double(fl_span_head(span, span.size - strlen(units[i].suffix)), &number) && number >= 0) {
			*out = number * units[i].seconds;
			return true;
		}
	}
	return false;
}

bool fl_span_to_place(fl_span span, fl_span *file, uint32_t *line)
{
	size_t colon = fl_span_rfind(span, ":");
	uint64_t number = 0;
	if (colon == FL_NONE || colon == 0 || !fl_span_to_u64(fl_span_from(span, colon + 1), &number) || !number ||
	    number > INT32_MAX)
		return false;
	*file = fl_span_head(span, colon);
	*line = (uint32_t)number;
	return true;
}

char *fl_span_dup(fl_span span)
{
	char *copy = fl_alloc(span.size + 1, 1);
	if (span.size)
		memcpy(copy, span.data, span.size);
	return copy;
}

/* Folds the 128-bit product, which carries every input bit into every output bit. */
static uint64_t mix(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	unsigned __int128 product = (unsigned __int128)a * b;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
	uint64_t product = (a ^ a >> 32) * b;
	return product ^ product >> 29;
#endif
}

uint64_t fl_hash(fl_span span, uint64_t seed)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = mix(seed ^ 0x243f6a8885a308d3, golden) + span.size;
	size_t at = 0;
	for (uint64_t word; at + sizeof word <= span.size; at += sizeof word) {
		memcpy(&word, span.data + at, sizeof word);
		hash = mix(hash ^ word, golden);
	}
	uint64_t tail = 0;
	for (; at < span.size; at++)
		tail = tail << 8 | (unsigned char)span.data[at];
	return mix(mix(hash ^ tail, golden), golden);
}

const char *fl_group_digits(char out[static 32], int64_t number)
{
	uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
	char *start = out + 31;
	*start = '\0';
	for (int digits = 0; rest || digits == 0; digits++, rest /= 10) {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + rest % 10);
	}
	if (number < 0)
		*--start = '-';
	return start;
}
