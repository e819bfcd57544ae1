/* A message's shape: its words, with numbers, IDs, addresses and paths masked. */
#include "template.h"

enum { LONGEST_READ = 4096, WILDCARD_SIZE = sizeof(WILDCARD) - 1 };

enum byte_class { BREAK = 0, LETTER = 1, DIGIT = 2, SLASH = 4, DOT = 8, AT = 16, JOINER = 32 };

static const uint8_t classes[256] = {
	['a' ... 'z'] = LETTER,
	['A' ... 'Z'] = LETTER,
	[128 ... 255] = LETTER,
	['0' ... '9'] = DIGIT,
	['/'] = SLASH,
	['\\'] = SLASH,
	['.'] = DOT,
	['@'] = AT,
	['_'] = JOINER,
	['-'] = JOINER,
	['+'] = JOINER,
	['%'] = JOINER,
	['~'] = JOINER,
	['$'] = JOINER,
	['#'] = JOINER,
};

struct shaping {
	char *start, *at;
	char *after_value; /* where the last wildcard ends */
};

static bool is_listed(fl_span word, const char *list)
{
	char padded[16] = " ";
	if (word.size > sizeof(padded) - 3)
		return false;
	memcpy(padded + 1, word.data, word.size);
	padded[word.size + 1] = ' ';
	return strstr(list, padded) != NULL;
}

static inline bool is_date_word(fl_span word)
{
	return word.size == 3 && fl_is_one_of(word.data[0], "ADFJMNOSTW") &&
	       is_listed(word, " Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ");
}

static inline bool is_unit(fl_span word)
{
	return word.size <= 3 && fl_is_one_of(word.data[word.size - 1], "BcCT") &&
	       is_listed(word, " B KB kB MB GB TB KiB MiB GiB sec UTC GMT ");
}

static bool is_host_name(fl_span word)
{
	size_t dot = fl_span_rfind(word, ".");
	return is_listed(fl_span_from(word, dot + 1), " com net org edu gov io cn hk de uk fr jp ru local internal ");
}

static bool is_all_hex(fl_span word)
{
	for (size_t i = 0; i < word.size; i++) {
		if (!fl_is_hex(word.data[i]))
			return false;
	}
	return true;
}

static inline bool is_value(fl_span word, unsigned seen)
{
	if (seen == LETTER)
		return is_date_word(word) || (word.size >= 8 && is_all_hex(word));
	if (seen & DIGIT)
		return true;
	if (!(seen & LETTER))
		return false;
	if ((seen & SLASH) && (classes[(uint8_t)word.data[0]] & (SLASH | DOT) || (seen & DOT)))
		return true;
	return (seen & AT) || ((seen & DOT) && is_host_name(word));
}

/* Values with only blanks, commas or colons between them are one: a date, a list, an address and its port. */
static inline bool follows_value(const struct shaping *out)
{
	if (!out->after_value || out->at - out->after_value > 2)
		return false;
	for (const char *at = out->after_value; at < out->at; at++) {
		if (!fl_is_one_of(*at, " ,:"))
			return false;
	}
	return true;
}

static inline void put_value(struct shaping *out)
{
	out->at -=
		out->at > out->start && out->at[-1] == '<' && (out->at - out->start < 2 || out->at[-2] == ' '); /* <1 s */
	if (follows_value(out)) {
		out->at = out->after_value;
		return;
	}
	memcpy(out->at, WILDCARD, WILDCARD_SIZE);
	out->after_value = out->at += WILDCARD_SIZE;
}

/* A URL or a path runs on through its query. */
static const char *past_address(const char *at, const char *end)
{
	while (at < end && !fl_is_one_of(*at, " \t\n\"',)]>"))
		at++;
	return at;
}

/* After an HTTP method, the path's leading words say which route a request took: GET /orders/<*>. */
static fl_span route_of(const struct shaping *out, fl_span path)
{
	fl_span written = fl_span_between(out->start, out->at);
	size_t size = 0;
	if (!fl_span_ends(written, "GET ") && !fl_span_ends(written, "POST ") && !fl_span_ends(written, "PUT ") &&
	    !fl_span_ends(written, "DELETE ") && !fl_span_ends(written, "PATCH "))
		return fl_span_head(path, 0);
	for (size_t at = 1, segments = 0; at <= FL_MIN(path.size, (size_t)40) && segments < 2; at++) {
		if (at == path.size || path.data[at] == '/') {
			size = FL_MIN(at + 1, path.size);
			segments++;
		} else if (!fl_is_lower(path.data[at])) {
			break;
		}
	}
	return fl_span_head(path, size);
}

static inline const char *put_word(struct shaping *out, const char *at, const char *end)
{
	const char *start = at;
	unsigned seen = 0;
	for (; at < end && classes[(uint8_t)*at]; at++)
		seen |= classes[(uint8_t)*at];
	bool url = end - at > 2 && at[0] == ':' && at[1] == '/' && at[2] == '/';
	fl_span route = *start == '/' ? route_of(out, fl_span_between(start, at)) : (fl_span){start, 0};
	if (route.size) {
		memcpy(out->at, start, route.size);
		out->at += route.size;
		if (start + route.size < at)
			put_value(out);
		return past_address(at, end);
	}
	if (url || (*start == '/' && at < end && *at == '?')) {
		put_value(out);
		return past_address(at, end);
	}
	fl_span word = fl_span_between(start, at);
	if (is_value(word, seen) || (seen == LETTER && follows_value(out) && is_unit(word))) {
		put_value(out);
	} else {
		word = fl_span_head(word, 64);
		/* A copy of constant size is much quicker, and there is room for it. */
		if (word.size <= 16 && end - start >= 16)
			memcpy(out->at, start, 16);
		else
			memcpy(out->at, start, word.size);
		out->at += word.size;
	}
	return at;
}

/* A value in parentheses, as in "1200 bytes (1.2 KB)", is often written only sometimes. It ends the output so far. */
static bool drop_aside(struct shaping *out)
{
	fl_span written = fl_span_between(out->start, out->at);
	size_t size = fl_span_ends(written, " (" WILDCARD) ? WILDCARD_SIZE + 2 : fl_span_ends(written, " (") ? 2 : 0;
	out->at -= size;
	if (size)
		out->after_value = fl_span_ends(fl_span_between(out->start, out->at), WILDCARD) ? out->at : NULL;
	return size;
}

static inline void put_text(struct shaping *out, const char *at, const char *end)
{
	/* Room for the longest word is kept free. */
	while (at < end && out->at - out->start < SHAPE_SIZE - 72 && *at != '\n') {
		if (classes[(uint8_t)*at]) {
			at = put_word(out, at, end);
		} else if (fl_is_space(*at++)) {
			if (out->at > out->start && out->at[-1] != ' ')
				*out->at++ = ' ';
		} else if (at[-1] != ')' || !drop_aside(out)) {
			*out->at++ = at[-1] ? at[-1] : '?';
		}
	}
}

/* An entry's ID is no part of its template: the same call writes lines with and without "request_id=...". */
static void put_around_id(struct shaping *out, fl_span message, fl_span id)
{
	const char *start = id.data, *stop = fl_span_end(id), *end = fl_span_end(message);
	while (start > message.data && !fl_is_blank(start[-1]) && id.data - start < 40)
		start--;
	while (stop < end && !fl_is_blank(*stop) && stop - fl_span_end(id) < 24)
		stop++;
	bool own_word = (start == message.data || fl_is_blank(start[-1])) && (stop == end || fl_is_blank(*stop)) &&
	                !memchr(start, '/', (size_t)(id.data - start));
	put_text(out, message.data, own_word ? start : id.data);
	if (!own_word && out->at - out->start < SHAPE_SIZE - WILDCARD_SIZE)
		put_value(out);
	put_text(out, own_word ? stop : fl_span_end(id), end);
}

/* Colour codes and escapes would stick to words, and the journal may give a message as an array of bytes. */
static fl_span plain_message(const struct facts *facts, fl_span message, char out[static SHAPE_SIZE])
{
	FL_SCOPED(fl_buf) decoded = {0};
	fl_facts_add_message(&decoded,
	                     &(struct facts){.message = message, .escaped = facts->escaped, .bytes = facts->bytes});
	size_t size = FL_MIN(decoded.size, (size_t)SHAPE_SIZE);
	memcpy(out, fl_buf_str(&decoded), size);
	return (fl_span){out, size};
}

fl_span fl_message_shape(const struct facts *facts, char out[static SHAPE_SIZE])
{
	struct shaping shaping = {out, out, NULL};
	char plain[SHAPE_SIZE];
	fl_span message = fl_span_head(facts->message, LONGEST_READ), id = facts->request;
	if (facts->escaped || facts->bytes)
		message = plain_message(facts, message, plain);
	uintptr_t id_offset = (uintptr_t)id.data - (uintptr_t)message.data;
	if (id.size && id_offset < message.size && id_offset + id.size <= message.size)
		put_around_id(&shaping, message, id);
	else
		put_text(&shaping, message.data, fl_span_end(message));
	shaping.at -= shaping.at > out && shaping.at[-1] == ' ';
	return fl_span_between(out, shaping.at);
}

fl_span fl_message_coarse_shape(fl_span shape, char out[static SHAPE_SIZE])
{
	size_t size = 0;
	while (size < FL_MIN(shape.size, (size_t)24) && fl_is_letter(shape.data[size]))
		size++;
	memcpy(out, shape.data, size);
	memcpy(out + size, " " WILDCARD, WILDCARD_SIZE + 1);
	return (fl_span){out, size + WILDCARD_SIZE + 1};
}
