/* The JSON of `gcov --json-format`, and gcovr's, which has the same files and lines. */
#include "documents.h"

static bool detect(fl_span start)
{
	return starts_json_object(start) &&
	       (fl_span_has(start, "\"gcc_version\"") || fl_span_has(start, "\"gcovr/") ||
	        fl_pattern_match(FL_PATTERN("(?s)\"files\"\\s*:\\s*\\[.*\"(?:line_number|blocks_executed)\""), start, NULL,
	                         0));
}

static fl_error *add_report(importer *im, json_t *report)
{
	struct fl_test *recording = importer_recording(im, FL_SPAN(""));
	const char *folder = fl_json_get_text(report, "current_working_directory");
	const json_t *files = json_object_get(report, "files");
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *name = fl_json_get_text(json_array_get(files, i), "file");
		if (!name)
			return importer_error(im, 1, "entry %zu of \"files\" names no file", i + 1);
		FL_AUTO_FREE char *path = fl_path_join(folder ? folder : "", name);
		uint32_t file = importer_file(im, fl_span_of(path));
		const json_t *lines = json_object_get(json_array_get(files, i), "lines");
		for (size_t k = 0; k < json_array_size(lines); k++) {
			const json_t *line = json_array_get(lines, k);
			if (fl_json_get_number(line, "count") != 0)
				fl_spectrum_cover(im->spectrum, recording, file, line_number(fl_json_get_int(line, "line_number")));
		}
	}
	return NULL;
}

static fl_error *read_gcov(importer *im, fl_reader *reader)
{
	return read_json_documents(im, reader, add_report);
}

const struct format gcov_format = {FL_ARTEFACT_COVERAGE, detect, read_gcov};
