/* LCOV tracefiles. A TN line names the test for every record up to the next one. */
#include "../import.h"
#include "faultline/base/bytes.h"

struct tracefile {
	importer *im;
	size_t line;
	fl_buf label;
	struct fl_test *recording; /* set between SF and end_of_record */
	uint32_t file;
};

static bool detect(fl_span start)
{
	return fl_pattern_match(FL_PATTERN("^\\s*(?:#.*\\s+)*(?:TN:.*\\s+)*(?:SF|KF):"), start, NULL, 0) ||
	       fl_pattern_match(FL_PATTERN("^(?:TN:.*\\s*)+$"), start, NULL, 0);
}

/*
 * "DA:LINE,HITS[,CHECKSUM]" is nearly all of a tracefile, so it is parsed in the same pass that finds the line's end.
 * Returns where parsing stopped, or NULL if the line is malformed.
 */
static const char *add_hits(struct tracefile *trace, const char *at, const char *end)
{
	const char *digits = at;
	uint32_t line = 0;
	for (; at < end && fl_is_digit(*at) && line <= FL_SPECTRUM_LINE_LIMIT; at++)
		line = line * 10 + (uint32_t)(*at - '0');
	while (line > FL_SPECTRUM_LINE_LIMIT && at < end && fl_is_digit(*at))
		at++;
	if (at == digits || end - at < 2 || *at++ != ',' || !trace->recording)
		return NULL;
	if (*at == '-') /* gcov's counters can go negative in threaded programs */
		at++;
	unsigned hits = 0;
	for (digits = at; at < end && fl_is_digit(*at); at++)
		hits |= (unsigned)(*at - '0');
	if (hits)
		fl_spectrum_cover(trace->im->spectrum, trace->recording, trace->file, line);
	return at == digits ? NULL : at;
}

static fl_error *add_other(struct tracefile *trace, fl_span line)
{
	fl_span_eat(&line, "\xEF\xBB\xBF"); /* joining files leaves their BOMs */
	line = fl_span_trim(line);
	if (fl_span_starts(line, "DA:"))
		return importer_error(trace->im, trace->line, "this DA line is indented");
	if (fl_span_eat(&line, "SF:") || fl_span_eat(&line, "KF:")) {
		if (trace->recording)
			return importer_error(trace->im, trace->line, "the record before this one has no end_of_record");
		trace->file = importer_file(trace->im, line);
		trace->recording = importer_recording(trace->im, fl_buf_span(&trace->label));
	} else if (fl_span_eat(&line, "TN:")) {
		fl_buf_resize(&trace->label, 0);
		fl_buf_add(&trace->label, fl_span_trim(line));
	} else if (fl_span_is(line, "end_of_record")) {
		trace->recording = NULL;
	} else if (line.size && line.data[0] != '#' && !memchr(line.data, ':', FL_MIN(line.size, 8))) {
		return importer_error(trace->im, trace->line, "this is not a line of an LCOV tracefile");
	}
	return NULL;
}

static fl_error *add_block(struct tracefile *trace, fl_span block)
{
	for (const char *at = block.data, *end = at + block.size; at < end;) {
		trace->line++;
		bool is_hits = end - at > 3 && memcmp(at, "DA:", 3) == 0;
		if (is_hits && !(at = add_hits(trace, at + 3, end)))
			return importer_error(trace->im, trace->line, "expected DA:LINE,HITS inside a record");
		const char *line_end = at < end && *at == '\n' ? at : memchr(at, '\n', (size_t)(end - at));
		line_end = line_end ? line_end : end;
		if (!is_hits)
			FL_TRY(add_other(trace, (fl_span){at, (size_t)(line_end - at)}));
		at = line_end + 1;
	}
	return NULL;
}

static fl_error *read_lcov(importer *im, fl_reader *reader)
{
	struct tracefile trace = {.im = im};
	fl_error *error = NULL;
	for (fl_span block; !error && fl_reader_next_block(reader, &block);)
		error = add_block(&trace, block);
	if (!error && trace.recording)
		error = importer_error(im, trace.line, "the file is cut short: its last record has no end_of_record");
	fl_buf_free(&trace.label);
	return error;
}

const struct format lcov_format = {FL_ARTEFACT_COVERAGE, detect, read_lcov};
