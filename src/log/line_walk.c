/* Walking a text line by line, taking envelopes off and joining the pieces of split lines. */
#include "layout.h"

enum { MOST_PENDING = 16 };
#define NO_BREAK_SPACE "\xC2\xA0"

static void free_pending(struct pending_line *pending)
{
	fl_buf_free(&pending->pieces);
	fl_buf_free(&pending->writer);
}

void line_walk_start(line_walk *walk, fl_span text, unsigned wrappers)
{
	FL_EACH (pending, walk->pending)
		free_pending(pending);
	walk->pending.count = 0;
	walk->text = text;
	walk->at = walk->number = 0;
	/* One search of the whole text spares one of each line. */
	walk->may_be_pasted = memchr(text.data, NO_BREAK_SPACE[0], text.size) != NULL;
	walk->wrappers = wrappers == FL_WRAP_COLOUR && !memchr(text.data, '\033', text.size) ? 0 : wrappers;
}

void line_walk_free(line_walk *walk)
{
	line_walk_start(walk, FL_SPAN(""), 0);
	free(walk->pending.items);
	free_pending(&walk->joined);
	fl_buf_free(&walk->respaced);
	fl_peeler_free(&walk->peeler);
	fl_peeler_free(&walk->inner_peeler);
}

/* A line copied from a web page has no-break spaces from its first blank on. Others are part of a message, and stay. */
static fl_span with_plain_spaces(line_walk *walk, fl_span line)
{
	const char *end = fl_span_end(line), *blank = fl_find_either(line.data, end, ' ', NO_BREAK_SPACE[0]);
	if (!fl_span_starts(fl_span_between(blank, end), NO_BREAK_SPACE) || line.data[0] == '{')
		return line;
	fl_buf_resize(&walk->respaced, 0);
	fl_buf_add_replaced(&walk->respaced, line, NO_BREAK_SPACE, " ");
	return fl_buf_span(&walk->respaced);
}

static inline fl_span take_line(line_walk *walk, struct whole_line *line)
{
	const char *start = walk->text.data + walk->at, *feed = memchr(start, '\n', walk->text.size - walk->at);
	fl_span raw = fl_span_between(start, feed ? feed : fl_span_end(walk->text));
	line->start = walk->at;
	line->end = walk->at += raw.size + (feed != NULL);
	line->number = walk->number++;
	while (raw.size && raw.data[raw.size - 1] == '\r')
		raw.size--;
	/* Truncating a log under its writer leaves zeroes before the next line; joining files leaves their BOMs. */
	while (raw.size && raw.data[0] == '\0')
		raw = fl_span_from(raw, 1);
	fl_span_eat(&raw, "\xEF\xBB\xBF");
	return walk->may_be_pasted ? with_plain_spaces(walk, raw) : raw;
}

/* Hands out a pending line. What its pieces spell may have wrappers of its own. */
static void finish_pending(line_walk *walk, size_t index, struct whole_line *line)
{
	free_pending(&walk->joined);
	walk->joined = walk->pending.items[index];
	walk->pending.items[index] = walk->pending.items[--walk->pending.count];
	*line = walk->joined.first;
	struct fl_envelope outer = line->envelope, *inner = &line->envelope;
	unsigned allowed = (walk->wrappers & ~outer.wrappers) | FL_WRAP_COLOUR;
	fl_envelope_peel(&walk->inner_peeler, fl_buf_span(&walk->joined.pieces), allowed, inner);
	inner->wrappers |= outer.wrappers;
	inner->stream = outer.stream;
	inner->stamp = inner->stamp.form ? inner->stamp : outer.stamp;
	inner->severity = inner->severity >= 0 ? inner->severity : outer.severity;
	inner->writer = inner->writer.size ? inner->writer : fl_buf_span(&walk->joined.writer);
}

/* False if the line must wait for more pieces. */
static bool join_pieces(line_walk *walk, struct whole_line *line)
{
	size_t index = 0;
	while (index < walk->pending.count && walk->pending.items[index].first.envelope.stream != line->envelope.stream)
		index++;
	if (index == walk->pending.count) {
		if (!line->envelope.partial || index == MOST_PENDING)
			return true;
		FL_PUSH(walk->pending, (struct pending_line){.first = *line});
		fl_buf_add(&walk->pending.items[index].writer, line->envelope.writer);
	}
	fl_buf_add(&walk->pending.items[index].pieces, line->envelope.payload);
	walk->pending.items[index].first.end = line->end;
	if (line->envelope.partial)
		return false;
	finish_pending(walk, index, line);
	return true;
}

bool line_walk_next(line_walk *walk, struct whole_line *line)
{
	while (walk->at < walk->text.size) {
		if (!walk->wrappers) {
			line->envelope = (struct fl_envelope){.payload = take_line(walk, line), .severity = -1};
			return true;
		}
		fl_envelope_peel(&walk->peeler, take_line(walk, line), walk->wrappers, &line->envelope);
		if ((!walk->pending.count && !line->envelope.partial) || join_pieces(walk, line))
			return true;
	}
	if (!walk->pending.count)
		return false;
	finish_pending(walk, 0, line);
	return true;
}
