/* ASCII classes that ignore the locale, and vectorised searches, for the hot paths of parsers. */
#pragma once

#include "faultline/base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static inline bool fl_is_digit(char byte)
{
	return (unsigned char)(byte - '0') < 10;
}
static inline bool fl_is_upper(char byte)
{
	return (unsigned char)(byte - 'A') < 26;
}
static inline bool fl_is_lower(char byte)
{
	return (unsigned char)(byte - 'a') < 26;
}
static inline bool fl_is_letter(char byte)
{
	return fl_is_lower((char)(byte | 0x20));
}
/* These two do not branch: in a random ID, no processor can guess whether a letter or a digit comes next. */
static inline bool fl_is_alnum(char byte)
{
	return (int)fl_is_letter(byte) | (int)fl_is_digit(byte);
}
static inline bool fl_is_hex(char byte)
{
	return (int)fl_is_digit(byte) | ((unsigned char)((byte | 0x20) - 'a') < 6);
}
static inline bool fl_is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}
static inline bool fl_is_space(char byte)
{
	return (unsigned char)byte <= ' ' && (fl_is_blank(byte) || byte == '\n' || byte == '\r');
}
/* True if `byte` is one of `set`, a short literal. */
static inline bool fl_is_one_of(char byte, const char *set)
{
	bool found = false;
#pragma GCC unroll 16
	for (size_t i = 0; i < strlen(set); i++)
		found |= byte == set[i];
	return found;
}

static inline fl_span fl_span_between(const char *start, const char *end)
{
	return (fl_span){start, (size_t)(end - start)};
}
static inline const char *fl_span_end(fl_span span)
{
	return span.size ? span.data + span.size : span.data;
}
/* The byte at `offset`, or NUL past the end. */
static inline char fl_span_at(fl_span span, size_t offset)
{
	return offset < span.size ? span.data[offset] : '\0';
}

/* The first `one` or `other` from `at` on, else `end`. */
static inline const char *fl_find_either(const char *at, const char *end, char one, char other)
{
#ifdef __SSE2__
	for (; end - at >= 16; at += 16) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)at);
		int found = _mm_movemask_epi8(
			_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)), _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other))));
		if (found)
			return at + __builtin_ctz((unsigned)found);
	}
#endif
	while (at < end && *at != one && *at != other)
		at++;
	return at;
}

/* The first byte from `at` on that is not a letter, a digit, an underscore or a hyphen; else `end`. */
static inline const char *fl_skip_token(const char *at, const char *end)
{
#ifdef __SSE2__
	for (; end - at >= 16; at += 16) {
		/* A range is tested by moving its start to -128, the least of the signed bytes. */
		__m128i bytes = _mm_loadu_si128((const __m128i *)at), lower = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
		__m128i letters = _mm_cmplt_epi8(_mm_add_epi8(lower, _mm_set1_epi8(128 - 'a')), _mm_set1_epi8(-128 + 26));
		__m128i digits = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(128 - '0')), _mm_set1_epi8(-128 + 10));
		__m128i joiners =
			_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('_')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('-')));
		unsigned others = ~(unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_or_si128(letters, digits), joiners)) & 0xFFFF;
		if (others)
			return at + __builtin_ctz(others);
	}
#endif
	while (at < end && (fl_is_alnum(*at) || *at == '_' || *at == '-'))
		at++;
	return at;
}

/* How often `byte` occurs. */
size_t fl_count_byte(fl_span text, char byte);
/* The offset of the first `needle`, or FL_NONE. Made for long texts. */
size_t fl_find_bytes(fl_span text, fl_span needle);
