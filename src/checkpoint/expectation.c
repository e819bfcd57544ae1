/* Reading an expectation file, and saying where it is wrong. */
#include "expectation.h"

#include "intent.h"

struct reading {
	fl_expectation *out;
	const char *stage;
	const char *key;
	size_t line; /* of the key, if it is a relation */
};

void fl_expectation_free(fl_expectation *expectation)
{
	json_decref(expectation->document);
	fl_buf_free(&expectation->text);
	free(expectation->folder);
	free(expectation->name);
	fl_ini_free(&expectation->typed);
	*expectation = (fl_expectation){0};
}

/* jansson keeps no positions, so the stage's name and then the key are looked for in the text. */
static size_t line_of(const fl_expectation *expectation, const char *stage, const char *key)
{
	fl_span text = fl_buf_span(&expectation->text);
	size_t offset = 0;
	const char *names[] = {stage, key};
	for (size_t i = 0; i < FL_COUNT(names) && names[i]; i++) {
		FL_AUTO_FREE char *quoted = fl_format("\"%s\"", names[i]);
		size_t found = fl_span_find(fl_span_from(text, offset), quoted);
		offset += found == FL_NONE ? 0 : found;
	}
	return 1 + fl_count_byte(fl_span_head(text, offset), '\n');
}

size_t fl_expectation_line(const fl_expectation *expectation, const char *stage)
{
	return line_of(expectation, stage, NULL);
}

static fl_error *blame(const struct reading *reading, fl_error *error)
{
	return error
	           ? fl_error_wrap(error, "%s:%zu", reading->out->name, line_of(reading->out, reading->stage, reading->key))
	           : NULL;
}

/* A JSON value as the settings spell it: a list with commas, [0, 10] as 0..10. */
static void add_setting(fl_buf *text, const json_t *value, const char *between)
{
	size_t index;
	const json_t *item;
	if (json_is_string(value))
		fl_buf_puts(text, json_string_value(value));
	else if (!json_is_array(value) && !json_is_null(value))
		fl_buf_add_json(text, value, false);
	json_array_foreach (value, index, item) {
		fl_buf_puts(text, index ? between : "");
		add_setting(text, item, between);
	}
}

static fl_error *add_typed(struct reading *reading, const char *column, const json_t *value)
{
	FL_SCOPED(fl_buf) text = {0};
	if (column)
		fl_buf_printf(&text, "%s ", column);
	add_setting(&text, value, column || fl_str_equal(reading->key, "rows") ? ".." : ", ");
	FL_AUTO_FREE char *section = fl_format("stage %s", reading->stage);
	struct fl_ini_entry entry = {section, reading->key, fl_buf_str(&text), reading->out->name, reading->line};
	FL_SCOPED(fl_intent) intent = {0};
	FL_TRY(fl_intent_parse(&intent, &entry));
	fl_pipeline_add(&reading->out->typed, entry);
	return NULL;
}

static fl_error *read_member(struct reading *reading, json_t *value)
{
	const char *key = reading->key, *column;
	if (fl_str_equal(key, "file") || fl_str_equal(key, "summary"))
		return json_is_string(value) ? NULL : fl_error_new(FL_EINPUT, "\"%s\" must be a string", key);
	if (fl_str_equal(key, "noise"))
		return json_is_object(value) ? NULL : fl_error_new(FL_EINPUT, "\"noise\" must be an object; record again");
	if (!fl_is_relation_key(key) || fl_str_equal(key, "check"))
		return fl_error_new(FL_EINPUT,
		                    "a stage has no \"%s\" here; it takes rows, sum, range, unique, not-null, columns and file",
		                    key);
	reading->line = line_of(reading->out, reading->stage, key);
	if (!fl_str_equal(key, "sum") && !fl_str_equal(key, "range"))
		return add_typed(reading, NULL, value);
	if (!json_is_object(value))
		return fl_error_new(FL_EINPUT, "\"%s\" must name its columns, as in {\"amount\": %s}", key,
		                    fl_str_equal(key, "sum") ? "212.40" : "[0, 100]");
	json_t *bounds;
	json_object_foreach (value, column, bounds)
		FL_TRY(add_typed(reading, column, bounds));
	return NULL;
}

static fl_error *check_version(const json_t *recording)
{
	int64_t version = fl_json_get_int(recording, "version");
	if (version == RECORDING_VERSION)
		return NULL;
	if (version > RECORDING_VERSION)
		return fl_error_new(
			FL_EINPUT,
			"this recording has format version %lld, and this faultline reads %d; upgrade it, or record again",
			(long long)version, RECORDING_VERSION);
	return fl_error_new(FL_EINPUT, "this recording has no format version; record again");
}

static fl_error *read_stage(struct reading *reading, json_t *stage)
{
	if (fl_str_equal(reading->stage, RECORDING_MEMBER))
		return check_version(stage);
	FL_TRY(fl_stage_name_check(fl_span_of(reading->stage)));
	if (!json_is_object(stage))
		return fl_error_new(FL_EINPUT, "the stage %s must have an object, such as {\"rows\": 3842}", reading->stage);
	json_t *value;
	json_object_foreach (stage, reading->key, value)
		FL_TRY(read_member(reading, value));
	return NULL;
}

fl_error *fl_expectation_read(fl_expectation *out, fl_task *task, const char *path, const char *name)
{
	*out = (fl_expectation){.folder = fl_path_parent(path), .name = fl_strdup(name)};
	if (!fl_path_exists(path))
		return fl_error_new(FL_EINPUT, "%s does not exist; make it from a good run with --record %s", name, name);
	FL_TRY(fl_text_read(task, path, EXPECTATION_LIMIT, &out->text));
	json_error_t problem;
	out->document =
		json_loadb(fl_buf_str(&out->text), out->text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
	if (!out->document)
		return fl_error_new(FL_EINPUT, "%s:%d: this is not valid JSON: %s", name, FL_MAX(problem.line, 1),
		                    problem.text);
	if (!json_is_object(out->document))
		return fl_error_new(FL_EINPUT,
		                    "%s:1: an expectation is an object of stages, such as {\"clean\": {\"rows\": 3842}}", name);
	size_t count = json_object_size(out->document) - (json_object_get(out->document, RECORDING_MEMBER) != NULL);
	FL_TRY(fl_error_wrap(fl_stage_count_check(count), "%s:1", name));
	struct reading reading = {.out = out};
	json_t *stage;
	json_object_foreach (out->document, reading.stage, stage) {
		reading.key = NULL;
		fl_error *error = read_stage(&reading, stage);
		FL_TRY(blame(&reading, error));
	}
	return NULL;
}

char *fl_expectation_file(const fl_expectation *expectation, const char *stage)
{
	const char *file = fl_json_get_text(json_object_get(expectation->document, stage), "file");
	return file ? fl_path_join(expectation->folder, file) : NULL;
}
