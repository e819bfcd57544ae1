/* Istanbul's JSON. A statement counts for its first line only: an `if` spans lines that did not run. */
#include "documents.h"

static bool detect(fl_span start)
{
	return starts_json_object(start) && fl_span_has(start, "\"statementMap\"");
}

static fl_error *add_report(importer *im, json_t *report)
{
	struct fl_test *recording = importer_recording(im, FL_SPAN(""));
	const char *path, *statement;
	json_t *measured, *count;
	json_object_foreach (report, path, measured) {
		const json_t *data = json_object_get(measured, "data") ? json_object_get(measured, "data") : measured;
		uint32_t file = importer_file(im, fl_span_of(path));
		json_object_foreach (json_object_get(data, "s"), statement, count) {
			const json_t *start =
				json_object_get(json_object_get(json_object_get(data, "statementMap"), statement), "start");
			if (json_number_value(count) > 0)
				fl_spectrum_cover(im->spectrum, recording, file, line_number(fl_json_get_int(start, "line")));
		}
	}
	return NULL;
}

static fl_error *read_istanbul(importer *im, fl_reader *reader)
{
	return read_json_documents(im, reader, add_report);
}

const struct format istanbul_format = {FL_ARTEFACT_COVERAGE, detect, read_istanbul};
