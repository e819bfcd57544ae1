/* coverage.py: its SQLite data file, measured by lines or by arcs, and its JSON report. A context names the test. */
#include <sqlite3.h>

#include "documents.h"

/* pytest-cov appends the phase; setup and teardown are the test's own. */
static struct fl_test *recording_of(importer *im, fl_span context)
{
	fl_span phase;
	if (fl_pattern_match(FL_PATTERN("\\|(?:setup|run|teardown)$"), context, &phase, 1))
		context.size -= phase.size;
	return importer_recording(im, context);
}

static bool detect_db(fl_span start)
{
	return fl_span_starts(start, "SQLite format 3") &&
	       (fl_span_has(start, "coverage_schema") || fl_span_has(start, "line_bits"));
}

static fl_span column(sqlite3_stmt *row, int index)
{
	const char *bytes = sqlite3_column_blob(row, index);
	return (fl_span){bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, index)};
}

/* Bit n of the blob, counting each byte from its lowest bit, stands for line n. */
static void add_bits(importer *im, struct fl_test *recording, uint32_t file, sqlite3_stmt *row)
{
	fl_span bits = fl_span_head(column(row, 2), FL_SPECTRUM_LINE_LIMIT / 8);
	for (size_t i = 0; i < bits.size; i++) {
		for (unsigned byte = (unsigned char)bits.data[i]; byte; byte &= byte - 1)
			fl_spectrum_cover(im->spectrum, recording, file, (uint32_t)i * 8 + (uint32_t)__builtin_ctz(byte));
	}
}

/* A negative end is the entry to or exit from a function, not a line that ran. */
static void add_arc(importer *im, struct fl_test *recording, uint32_t file, sqlite3_stmt *row)
{
	for (int end = 2; end <= 3; end++)
		fl_spectrum_cover(im->spectrum, recording, file, line_number(sqlite3_column_int64(row, end)));
}

static bool add_rows(importer *im, sqlite3 *db, const char *sql,
                     void (*add)(importer *im, struct fl_test *recording, uint32_t file, sqlite3_stmt *row))
{
	sqlite3_stmt *row = NULL;
	int result = sqlite3_prepare_v2(db, sql, -1, &row, NULL);
	while (row && !fl_task_cancelled(im->task) && (result = sqlite3_step(row)) == SQLITE_ROW) {
		uint32_t file = importer_file(im, column(row, 0));
		add(im, recording_of(im, column(row, 1)), file, row);
	}
	sqlite3_finalize(row);
	return result == SQLITE_DONE;
}

static fl_error *read_db(importer *im, fl_reader *reader)
{
#define JOINED " JOIN file ON file.id = file_id JOIN context ON context.id = context_id"
	if (!fl_reader_is_plain(reader, NULL))
		return fl_error_new(FL_EINPUT, "%s: coverage.py's data can only be read from a plain file; unpack it",
		                    im->path);
	FL_AUTO_FREE char *path = fl_path_absolute(im->path);
	sqlite3 *db = NULL;
	bool whole = sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
	             sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) == SQLITE_OK &&
	             add_rows(im, db, "SELECT path, context, numbits FROM line_bits" JOINED, add_bits) &&
	             add_rows(im, db, "SELECT path, context, fromno, tono FROM arc" JOINED, add_arc);
	fl_error *error = fl_task_check(im->task);
	if (!whole && !error)
		error = importer_error(im, 1, "coverage.py's data is cut short or damaged (%s)", sqlite3_errmsg(db));
	sqlite3_close(db);
	return error;
}

static bool detect_json(fl_span start)
{
	return starts_json_object(start) &&
	       (fl_span_has(start, "\"show_contexts\"") || fl_span_has(start, "\"executed_lines\""));
}

static void add_contexts(importer *im, uint32_t file, json_t *contexts)
{
	const char *key;
	json_t *names;
	json_object_foreach (contexts, key, names) {
		int64_t line = 0;
		fl_span_to_i64(fl_span_of(key), &line);
		for (size_t i = 0; i < json_array_size(names); i++) {
			fl_span context = fl_span_of(json_string_value(json_array_get(names, i)));
			fl_spectrum_cover(im->spectrum, recording_of(im, context), file, line_number(line));
		}
	}
}

static fl_error *add_report(importer *im, json_t *report)
{
	const char *path;
	json_t *measured;
	json_object_foreach (json_object_get(report, "files"), path, measured) {
		uint32_t file = importer_file(im, fl_span_of(path));
		json_t *contexts = json_object_get(measured, "contexts");
		add_contexts(im, file, contexts);
		const json_t *lines = contexts ? NULL : json_object_get(measured, "executed_lines");
		for (size_t i = 0; i < json_array_size(lines); i++)
			fl_spectrum_cover(im->spectrum, importer_recording(im, FL_SPAN("")), file,
			                  line_number(json_integer_value(json_array_get(lines, i))));
	}
	return NULL;
}

static fl_error *read_json(importer *im, fl_reader *reader)
{
	return read_json_documents(im, reader, add_report);
}

const struct format coverage_db_format = {FL_ARTEFACT_COVERAGE, detect_db, read_db};
const struct format coverage_json_format = {FL_ARTEFACT_COVERAGE, detect_json, read_json};
