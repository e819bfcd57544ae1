/* Recognising UTF-16 and UTF-32, and converting them. */
#include "decode.h"
#include "faultline/base/unicode.h"

enum { SAMPLE_SIZE = 1024 };

/* Without a mark, UTF-16 shows itself by its ASCII characters: a zero in every second byte, and seldom between. */
static struct encoding guess(fl_span start)
{
	size_t pairs = FL_MIN(start.size, SAMPLE_SIZE) / 2;
	size_t ascii[2] = {0, 0};
	for (size_t i = 0; i < pairs * 2; i++) {
		char other = start.data[i ^ 1];
		ascii[i % 2] += start.data[i] == '\0' && (other >= ' ' || (other >= '\t' && other <= '\r'));
	}
	for (size_t side = 0; side < 2; side++) {
		if (pairs >= 2 && ascii[side] * 2 > pairs && ascii[!side] * 8 < pairs)
			return (struct encoding){2, side == 0, 0};
	}
	return (struct encoding){1, false, 0};
}

struct encoding encoding_detect(fl_span start)
{
	static const struct {
		const char *mark;
		struct encoding encoding;
	} marks[] = {
		{"\xef\xbb\xbf", {1, false, 3}}, {"\xff\xfe\0\0", {4, false, 4}}, {"\0\0\xfe\xff", {4, true, 4}},
		{"\xff\xfe", {2, false, 2}},     {"\xfe\xff", {2, true, 2}},
	};
	for (size_t i = 0; i < FL_COUNT(marks); i++) {
		size_t size = marks[i].encoding.mark;
		if (fl_span_equal(fl_span_head(start, size), (fl_span){marks[i].mark, size}))
			return marks[i].encoding;
	}
	return guess(start);
}

static uint32_t unit_at(struct encoding encoding, const char *bytes)
{
	uint32_t unit = 0;
	for (size_t i = 0; i < encoding.unit; i++)
		unit = unit << 8 | (unsigned char)bytes[encoding.big_endian ? i : encoding.unit - 1 - i];
	return unit;
}

size_t encoding_convert(struct encoding encoding, fl_span input, fl_buf *out)
{
	size_t at = 0;
	while (at + encoding.unit <= input.size) {
		uint32_t character = unit_at(encoding, input.data + at);
		if (encoding.unit == 2 && character >> 10 == 0xd800 >> 10) {
			if (at + 4 > input.size)
				break;
			uint32_t low = unit_at(encoding, input.data + at + 2);
			if (low >> 10 == 0xdc00 >> 10) {
				character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
				at += 2;
			}
		}
		fl_buf_add_utf8(out, character);
		at += encoding.unit;
	}
	return at;
}
