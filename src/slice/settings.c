/* Tells the slice and feature probes what to watch. */
#include "faultline/slice.h"

json_t *fl_failing_lines_json(const fl_spectrum *spectrum)
{
	json_t *files = json_object();
	FL_EACH (line, spectrum->lines) {
		const char *file = fl_names_at(&spectrum->files, line->file);
		if (!line->ef)
			continue;
		if (!json_object_get(files, file))
			json_object_set_new(files, file, json_array());
		json_array_append_new(json_object_get(files, file), json_integer(line->line));
	}
	return files;
}

fl_error *fl_probe_settings_write(json_t *settings, const char *scratch, fl_strings *env)
{
	FL_SCOPED(fl_buf) text = {0};
	FL_AUTO_FREE char *path = fl_path_join(scratch, "settings.json");
	fl_buf_add_json(&text, settings, false);
	json_decref(settings);
	fl_strings_take(env, fl_format("FAULTLINE_SETTINGS=%s", path));
	return fl_file_write(path, fl_buf_span(&text));
}
