/* Takes the envelopes off lines, keeps each writer's lines apart, and offers them to the dialects. */
#include "scanner.h"

enum {
	/* A longer line loses its middle, which keeps matching quick. Its ends hold the type and the place. */
	LINE_HEAD = 8192,
	LINE_TAIL = 1024,
	/* A stream is read once it has this many lines, but for the last few, which may start a trace that goes on. */
	BATCH_LINES = 8192,
	HELD_LINES = 512,
	/* With more writers or bytes than this waiting, each is read as far as it has come. */
	MOST_STREAMS = 4096,
	MOST_DEPTH = 6,
};
#define BATCH_BYTES ((size_t)16 << 20)

struct line line_with_text(struct line line, fl_span text)
{
	while (text.size && fl_is_space(text.data[text.size - 1]))
		text.size--;
	size_t start = 0;
	for (line.indent = 0; start < text.size && fl_is_blank(text.data[start]); start++)
		line.indent += text.data[start] == '\t' ? 8 : 1;
	line.text = text;
	line.body = fl_span_from(text, start);
	return line;
}

size_t find_landmark(fl_trace_scanner *scanner, fl_span text, uint64_t dialects)
{
	size_t first = FL_NONE;
	size_t blanks = text.size - line_with_text((struct line){0}, text).body.size;
	for (; dialects && (first == FL_NONE || first > blanks); dialects &= dialects - 1) {
		int i = __builtin_ctzll(dialects);
		fl_span match;
		if (!fl_dialects[i]->landmark)
			continue;
		if (!scanner->landmarks[i])
			fl_error_free(fl_pattern_new(&scanner->landmarks[i], fl_dialects[i]->landmark, 0));
		if (fl_pattern_match(scanner->landmarks[i], text, &match, 1))
			first = FL_MIN(first, (size_t)(match.data - text.data));
	}
	return first;
}

static fl_span hold(struct stream *stream, fl_span text)
{
	size_t tail = text.size > LINE_HEAD + LINE_TAIL ? LINE_TAIL : 0;
	size_t size = tail ? LINE_HEAD + LINE_TAIL : text.size;
	char *copy = fl_arena_copy(&stream->arena, text.data, size);
	if (tail)
		memcpy(copy + LINE_HEAD, text.data + text.size - tail, tail);
	stream->bytes += size;
	return (fl_span){copy, size};
}

static void push_line(struct stream *stream, struct line line, fl_span text)
{
	bool within_raw =
		text.data >= line.raw.data && fl_span_end(text) <= fl_span_end(line.raw) && line.raw.size <= LINE_HEAD;
	size_t offset = within_raw ? (size_t)(text.data - line.raw.data) : 0;
	const struct line *last = stream->lines.count ? &stream->lines.items[stream->lines.count - 1] : NULL;
	bool same_raw = last && last->number == line.number && !within_raw;
	line.raw = same_raw ? last->raw : hold(stream, line.raw);
	FL_PUSH(stream->lines,
	        line_with_text(line, within_raw ? (fl_span){line.raw.data + offset, text.size} : hold(stream, text)));
}

static void stream_free(struct stream *stream)
{
	free(stream->lines.items);
	fl_arena_free(&stream->arena);
	fl_buf_free(&stream->partial);
	fl_buf_free(&stream->open_margin);
}

/* Forgets the lines before `from`. */
static void drop_lines(struct stream *stream, size_t from)
{
	fl_arena old = stream->arena;
	size_t count = stream->lines.count;
	stream->arena = (fl_arena){0};
	stream->lines.count = stream->bytes = 0;
	for (size_t i = from; i < count; i++)
		push_line(stream, stream->lines.items[i], stream->lines.items[i].text);
	fl_arena_free(&old);
}

/* Offers a line to each dialect that has a sign in it. Returns the end of what one of them read, or 0. */
static size_t offer_line(struct parser *p, size_t at)
{
	for (uint64_t signs = p->lines[at].signs; signs; signs &= signs - 1) {
		const struct dialect *dialect = fl_dialects[__builtin_ctzll(signs)];
		size_t end = dialect->read(p, at);
		if (end > at) {
			FL_EACH (draft, p->drafts)
				draft->language = dialect->language;
			return FL_MIN(end, p->count);
		}
		if (p->drafts.count || p->arena.blocks)
			parser_clear(p);
	}
	return 0;
}

static void commit_drafts(struct reading *reading, struct parser *p)
{
	FL_EACH (draft, p->drafts) {
		if (reading->setting.test.size)
			draft->test = reading->setting.test;
		commit_draft(reading->scanner, draft, p);
		reading->found++;
	}
}

/* Unless the stream has ended, stops at the first trace that may go on past its last line. */
static void read_stream(struct reading *reading, struct stream *stream, bool ended)
{
	remove_margins(reading->scanner, stream);
	rejoin_wrapped(reading->scanner, stream);
	struct parser p = {.lines = stream->lines.items,
	                   .count = stream->lines.count,
	                   .in_recap = stream->in_recap,
	                   .given_type = reading->setting.type,
	                   .given_message = reading->setting.message};
	size_t limit = ended ? p.count : p.count - FL_MIN(p.count, HELD_LINES);
	size_t at = 0;
	while (at < limit && !reading->scanner->error) {
		p.starved = false;
		size_t end = p.lines[at].signs ? offer_line(&p, at) : 0;
		if (p.starved && !ended)
			break;
		if (end) {
			commit_drafts(reading, &p);
			parser_clear(&p);
			p.floor = end;
		}
		at = end ? end : at + 1;
	}
	stream->in_recap = p.in_recap;
	drop_lines(stream, ended ? p.count : parser_back_limit(&p, at, MESSAGE_REACH));
	stream->mended = stream->lines.count;
	stream->read_at = 2 * stream->lines.count;
	parser_free(&p);
}

static void refuse_length(struct reading *reading, const struct stream *stream)
{
	fl_trace_scanner *scanner = reading->scanner;
	if (!scanner->error)
		scanner->error =
			fl_error_new(FL_ELIMIT, "%s:%zu: a trace here is longer than %s lines or %zu MB; cut out its middle",
		                 scanner->input_name ? scanner->input_name : "the text",
		                 stream->lines.count ? stream->lines.items[0].number : 1, FL_GROUPED(FL_TRACE_LINE_LIMIT),
		                 FL_TRACE_BYTE_LIMIT >> 20);
}

static bool is_too_long(const struct stream *stream)
{
	return stream->lines.count > FL_TRACE_LINE_LIMIT || stream->bytes + stream->partial.size > FL_TRACE_BYTE_LIMIT;
}

static void read_if_full(struct reading *reading, struct stream *stream)
{
	bool full = stream->lines.count >= BATCH_LINES || stream->bytes >= BATCH_BYTES;
	if (!is_too_long(stream) && !(full && stream->lines.count >= stream->read_at))
		return;
	read_stream(reading, stream, false);
	if (is_too_long(stream))
		refuse_length(reading, stream);
}

static struct stream *stream_with_id(struct reading *reading, uint64_t id)
{
	if (!reading->streams.count || id != reading->last_id) {
		reading->last_id = id;
		reading->last_stream = fl_names_add(&reading->ids, (fl_span){(const char *)&id, sizeof(id)});
		if (reading->last_stream == reading->streams.count)
			FL_PUSH(reading->streams, (struct stream){0});
	}
	return &reading->streams.items[reading->last_stream];
}

/* Takes off the marks of quoted mail or Markdown. pytest's own `>` stays: it has a source line's indent after it. */
static fl_span unquote(struct reading *reading, fl_span line)
{
	size_t depth = 0;
	while (fl_span_starts(line, ">") && (depth < reading->quote_depth || !fl_span_starts(line, ">   "))) {
		line = fl_span_from(line, 1 + (fl_span_at(line, 1) == ' '));
		depth++;
	}
	reading->quote_depth = depth;
	return line;
}

/* What terminals, CI systems and web pages leave in a line. May use `scratch`. */
static fl_span tidy(fl_span line, fl_buf *scratch)
{
	if (fl_span_starts(line, "##[") && !fl_span_eat(&line, "##[error]"))
		fl_span_eat(&line, "##[warning]");
	while (fl_span_ends(line, "\r"))
		line.size--;
	const char *rewind = line.size ? memrchr(line.data, '\r', line.size) : NULL;
	if (rewind)
		line = fl_span_between(rewind + 1, fl_span_end(line));
	if (!fl_span_starts(line, "\xc2\xa0") && !fl_span_starts(line, " \xc2\xa0"))
		return line;
	for (fl_span before; fl_span_cut(line, "\xc2\xa0", &before, &line); fl_buf_putc(scratch, ' '))
		fl_buf_add(scratch, before);
	fl_buf_add(scratch, line);
	return fl_buf_span(scratch);
}

static void add_payload(struct reading *reading, const struct arrival *arrival, uint64_t id, fl_span payload,
                        unsigned depth);

/* The text that a record carries may have envelopes of its own. */
static void add_carried(struct reading *reading, const struct arrival *arrival, uint64_t id, fl_span text,
                        unsigned depth)
{
	FL_SCOPED(fl_peeler) peeler = {0};
	struct fl_envelope inner;
	fl_envelope_peel(&peeler, text, FL_WRAP_ALL, &inner);
	add_payload(reading, arrival, id + 3 * inner.stream, inner.payload, depth + 1);
}

static void add_line(struct reading *reading, const struct arrival *arrival, uint64_t id, fl_span text, unsigned depth)
{
	FL_SCOPED(fl_buf) scratch = {0};
	FL_SCOPED(fl_buf) carried = {0};
	text = tidy(text, &scratch);
	if (read_markup(reading, arrival, text))
		return;
	struct line line = {.raw = arrival->raw, .number = arrival->number};
	if (text.data == line.raw.data && text.size == line.raw.size)
		line.signs = arrival->seen.dialects;
	else if (arrival->seen.found || fl_span_starts(line.raw, "{"))
		line.signs = sieve_all(&reading->scanner->sieve, text).dialects;
	if (arrival->seen.found && reading->setting.depth < MOST_DEPTH && read_fields(reading, arrival, text)) {
		line.signs = 0;
	} else if (depth < MOST_DEPTH && record_text(text, &carried)) {
		add_carried(reading, arrival, id, fl_buf_span(&carried), depth);
		return;
	}
	struct stream *stream = stream_with_id(reading, id);
	push_line(stream, line, text);
	reading->held_bytes += text.size + sizeof(line);
	read_if_full(reading, stream);
}

static void add_payload(struct reading *reading, const struct arrival *arrival, uint64_t id, fl_span payload,
                        unsigned depth)
{
	fl_span line = payload;
	if (!payload.size)
		add_line(reading, arrival, id, payload, depth);
	while (!reading->scanner->error && fl_span_next(&payload, '\n', &line))
		add_line(reading, arrival, id, line, depth);
}

/* Adds a line that came in pieces. Its signs may lie across the cuts. */
static void add_joined(struct reading *reading, struct arrival arrival, uint64_t id)
{
	struct stream *stream = stream_with_id(reading, id);
	FL_SCOPED(fl_buf) whole = stream->partial;
	stream->partial = (fl_buf){0};
	arrival.seen.found = true;
	add_carried(reading, &arrival, id, fl_buf_span(&whole), 0);
}

/* Writers that have gone quiet must not pile up. */
static void read_if_crowded(struct reading *reading)
{
	if (reading->streams.count <= MOST_STREAMS && reading->held_bytes <= 4 * BATCH_BYTES)
		return;
	size_t longest = 0, total = 0;
	FL_EACH (stream, reading->streams) {
		longest = FL_MAX(longest, stream->bytes);
		total += stream->bytes;
	}
	reading->held_bytes = 0;
	if (reading->streams.count > MOST_STREAMS || total - longest > 4 * BATCH_BYTES)
		reading_flush(reading);
}

void reading_add(struct reading *reading, const struct arrival *arrival)
{
	struct fl_envelope envelope;
	fl_envelope_peel(&reading->peeler, unquote(reading, arrival->raw), FL_WRAP_ALL, &envelope);
	struct stream *stream = stream_with_id(reading, envelope.stream);
	if (envelope.partial || stream->partial.size) {
		fl_buf_add(&stream->partial, envelope.payload);
		if (is_too_long(stream))
			refuse_length(reading, stream);
		else if (!envelope.partial)
			add_joined(reading, *arrival, envelope.stream);
	} else {
		add_payload(reading, arrival, envelope.stream, envelope.payload, 0);
	}
	read_if_crowded(reading);
}

static void forget_streams(struct reading *reading)
{
	FL_EACH (stream, reading->streams)
		stream_free(stream);
	reading->streams.count = 0;
	reading->held_bytes = 0;
	fl_names_free(&reading->ids);
	reading->ids = (fl_names){0};
}

void reading_flush(struct reading *reading)
{
	close_markup(reading);
	for (size_t i = 0; i < reading->streams.count; i++) {
		const struct stream *stream = &reading->streams.items[i];
		uint64_t id;
		memcpy(&id, fl_names_at(&reading->ids, i), sizeof(id));
		size_t number = stream->lines.count ? stream->lines.items[stream->lines.count - 1].number + 1 : 1;
		if (stream->partial.size)
			add_joined(reading, (struct arrival){.raw = NO_TEXT, .number = number}, id);
	}
	FL_EACH (stream, reading->streams)
		read_stream(reading, stream, true);
	forget_streams(reading);
}

void reading_free(struct reading *reading)
{
	forget_streams(reading);
	free(reading->streams.items);
	fl_peeler_free(&reading->peeler);
	fl_buf_free(&reading->element.closer);
	fl_buf_free(&reading->element.text);
	fl_buf_free(&reading->element.test);
}

bool read_inner_text(struct reading *outer, const struct arrival *arrival, fl_span text, struct setting setting)
{
	FL_SCOPED(fl_buf) plain = {0};
	fl_buf_add_uncoloured(&plain, text);
	text = fl_buf_span(&plain);
	if (outer->setting.depth >= MOST_DEPTH || sieve_find(&outer->scanner->sieve, text) == FL_NONE)
		return false;
	struct reading inner = {.scanner = outer->scanner, .setting = setting};
	inner.setting.depth = outer->setting.depth + 1;
	if (outer->setting.test.size)
		inner.setting.test = outer->setting.test;
	struct arrival each = *arrival;
	for (fl_span line; !outer->scanner->error && fl_span_next_line(&text, &line);) {
		each.seen = sieve_all(&outer->scanner->sieve, line);
		add_carried(&inner, &each, 0, line, 0);
	}
	reading_flush(&inner);
	outer->found += inner.found;
	reading_free(&inner);
	return inner.found > 0;
}
