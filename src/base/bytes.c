/* Searches over long texts, 16 bytes at a time. The compiler maps the vector type to SSE2, NEON or plain words. */
#include "faultline/base/bytes.h"

typedef unsigned char lanes __attribute__((vector_size(16)));

static inline lanes load(const char *at)
{
	lanes bytes;
	memcpy(&bytes, at, sizeof(bytes));
	return bytes;
}

static inline lanes equal(const char *at, char byte)
{
	return (lanes)(load(at) == (unsigned char)byte);
}

static inline bool any(lanes bytes)
{
	uint64_t halves[2];
	memcpy(halves, &bytes, sizeof(halves));
	return halves[0] | halves[1];
}

size_t fl_count_byte(fl_span text, char byte)
{
	size_t count = 0, at = 0;
	while (text.size - at >= 64) {
		/* A match is 255, so subtracting counts it; a lane holds 63 rounds of four. */
		lanes sums = {0};
		for (int round = 0; round < 63 && text.size - at >= 64; round++, at += 64) {
			const char *from = text.data + at;
			sums -= equal(from, byte) + equal(from + 16, byte) + equal(from + 32, byte) + equal(from + 48, byte);
		}
		for (size_t lane = 0; lane < sizeof(sums); lane++)
			count += sums[lane];
	}
	for (; at < text.size; at++)
		count += text.data[at] == byte;
	return count;
}

/* Which of 16 starting places agree with the needle in its first, middle and last byte. */
static inline lanes candidates(const char *at, fl_span needle)
{
	size_t middle = needle.size / 2, last = needle.size - 1;
	return equal(at, needle.data[0]) & equal(at + middle, needle.data[middle]) & equal(at + last, needle.data[last]);
}

size_t fl_find_bytes(fl_span text, fl_span needle)
{
	if (needle.size == 0 || needle.size > text.size)
		return needle.size ? FL_NONE : 0;
	size_t starts = text.size - needle.size + 1;
	for (size_t at = 0; at < starts;) {
		while (starts - at >= 32 && !any(candidates(text.data + at, needle) | candidates(text.data + at + 16, needle)))
			at += 32;
		for (size_t stop = FL_MIN(at + 32, starts); at < stop; at++) {
			if (text.data[at] == needle.data[0] && memcmp(text.data + at, needle.data, needle.size) == 0)
				return at;
		}
	}
	return FL_NONE;
}
