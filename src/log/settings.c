/* Settings are a list of rules, each for the files that a glob names. A later rule wins, and options come last. */
#include "settings.h"

#include <fnmatch.h>
#include <math.h>
#include <stdatomic.h>

struct rule {
	char *glob; /* NULL for all files */
	fl_zone *zone;
	int year;
	enum fl_date_order date_order;
	bool has_offset, from_option;
	int64_t offset;
	struct custom_layout custom;
};

struct log_settings {
	atomic_size_t references;
	fl_zone *own_zone;
	FL_VEC(struct rule) rules;
};
FL_DEFINE_AUTO(log_settings)

static struct rule *add_rule(log_settings *settings, fl_span glob)
{
	FL_PUSH(settings->rules, (struct rule){.glob = glob.size ? fl_span_dup(glob) : NULL});
	return &settings->rules.items[settings->rules.count - 1];
}

static fl_error *read_offset(struct rule *rule, fl_span text)
{
	const double century = 100 * 366.0 * FL_DAY_SECONDS;
	fl_span amount = text;
	bool negative = fl_span_eat(&amount, "-");
	fl_span_eat(&amount, "+");
	double seconds;
	if (!fl_span_to_seconds(amount, &seconds) || seconds > century / 2)
		return fl_error_new(FL_EUSAGE, "\"%.*s\" is not an offset; give one such as +2.5s, -300ms or +1h",
		                    FL_SPAN_ARG(text));
	rule->has_offset = true;
	rule->offset = llround((negative ? -seconds : seconds) * (double)FL_SECOND);
	return NULL;
}

static size_t group_number(const fl_pattern *pattern, const char *name)
{
	size_t number = fl_pattern_group(pattern, name);
	return number < FL_PATTERN_GROUPS ? number : 0;
}

static fl_error *read_pattern(struct custom_layout *custom, const char *expression)
{
	fl_pattern_free(FL_TAKE(custom->pattern));
	FL_TRY(fl_pattern_new(&custom->pattern, expression, 0));
	custom->time = group_number(custom->pattern, "time");
	custom->level = group_number(custom->pattern, "level");
	custom->request = group_number(custom->pattern, "request");
	custom->message = group_number(custom->pattern, "message");
	if (!custom->time && !custom->level && !custom->request && !custom->message)
		return fl_error_new(
			FL_EUSAGE,
			"the pattern names no group; use (?<time>...), (?<level>...), (?<request>...) or (?<message>...)");
	return NULL;
}

static fl_error *read_year(struct rule *rule, const char *value)
{
	uint64_t year;
	if (!fl_span_to_u64(fl_span_of(value), &year) || year < FL_LOG_FIRST_YEAR || year > FL_LOG_LAST_YEAR)
		return fl_error_new(FL_EUSAGE, "\"%s\" is not a year; give one such as 2025", value);
	rule->year = (int)year;
	return NULL;
}

const char *fl_date_order_name(enum fl_date_order order)
{
	static const char *const names[] = {[FL_ORDER_MDY] = "mdy", [FL_ORDER_DMY] = "dmy", [FL_ORDER_YMD] = "ymd"};
	return names[order];
}

enum fl_date_order fl_date_order_named(const char *name)
{
	for (enum fl_date_order order = FL_ORDER_MDY; order <= FL_ORDER_YMD; order++) {
		if (fl_str_equal(name, fl_date_order_name(order)))
			return order;
	}
	return FL_ORDER_UNKNOWN;
}

static fl_error *read_setting(struct rule *rule, const char *key, const char *value)
{
	if (fl_str_equal(key, "pattern"))
		return read_pattern(&rule->custom, value);
	if (fl_str_equal(key, "offset"))
		return read_offset(rule, fl_span_of(value));
	if (fl_str_equal(key, "year"))
		return read_year(rule, value);
	if (fl_str_equal(key, "tz")) {
		fl_zone_free(FL_TAKE(rule->zone));
		return fl_zone_open(&rule->zone, value);
	}
	if (fl_str_equal(key, "dates")) {
		rule->date_order = fl_date_order_named(value);
		return rule->date_order ? NULL : fl_error_new(FL_EUSAGE, "dates must be dmy, mdy or ymd");
	}
	if (!fl_str_equal(key, "time_format"))
		return fl_error_new(
			FL_EUSAGE, "\"%s\" is not a setting of a log; use pattern, time_format, tz, year, dates or offset", key);
	free(rule->custom.time_format);
	rule->custom.time_format = fl_strdup(value);
	return NULL;
}

static fl_error *read_sections(log_settings *settings, const fl_ini *ini)
{
	const char *section = NULL;
	struct rule *rule = NULL;
	FL_EACH (entry, ini->entries) {
		fl_span glob = fl_span_of(entry->section);
		if (!fl_span_eat(&glob, "log") || (glob.size && glob.data[0] != ' '))
			continue;
		if (!rule || !fl_str_equal(section, entry->section))
			rule = add_rule(settings, fl_span_trim(glob));
		section = entry->section;
		FL_TRY(fl_error_wrap(read_setting(rule, entry->key, entry->value), "%s:%zu", entry->file, entry->line));
	}
	return NULL;
}

static fl_error *read_options(log_settings *settings, const struct fl_log_options *options)
{
	struct rule *rule = add_rule(settings, FL_SPAN(""));
	rule->year = options->year;
	rule->date_order = options->date_order;
	if (options->zone)
		FL_TRY(fl_error_wrap(fl_zone_open(&rule->zone, options->zone), "--tz"));
	for (const char *const *offset = options->offsets; offset && *offset; offset++) {
		fl_span text = fl_span_of(*offset);
		size_t equals = fl_span_rfind(text, "=");
		if (equals == FL_NONE || equals == 0)
			return fl_error_new(FL_EUSAGE, "--offset %s names no file; write it as --offset db.log=+2.5s", *offset);
		rule = add_rule(settings, fl_span_head(text, equals));
		rule->from_option = true;
		FL_TRY(fl_error_wrap(read_offset(rule, fl_span_from(text, equals + 1)), "--offset"));
	}
	return NULL;
}

fl_error *log_settings_read(log_settings **out, const struct fl_log_options *options, const fl_ini *ini)
{
	FL_AUTO(log_settings) *settings = FL_NEW(log_settings);
	settings->references = 1;
	FL_TRY(fl_zone_open(&settings->own_zone, NULL));
	if (ini)
		FL_TRY(read_sections(settings, ini));
	FL_TRY(read_options(settings, options));
	*out = FL_TAKE(settings);
	return NULL;
}

log_settings *log_settings_ref(log_settings *settings)
{
	settings->references++;
	return settings;
}

void log_settings_free(log_settings *settings)
{
	if (!settings || --settings->references)
		return;
	FL_EACH (rule, settings->rules) {
		free(rule->glob);
		fl_zone_free(rule->zone);
		fl_pattern_free(rule->custom.pattern);
		free(rule->custom.time_format);
	}
	free(settings->rules.items);
	fl_zone_free(settings->own_zone);
	free(settings);
}

/* A glob fits a name as given, or any tail of it that starts after a slash. */
static bool applies(const struct rule *rule, const char *name)
{
	for (const char *tail = name; rule->glob; tail++) {
		if (strcmp(rule->glob, tail) == 0 || fnmatch(rule->glob, tail, 0) == 0)
			break;
		if (!(tail = strchr(tail, '/')))
			return false;
	}
	return true;
}

struct file_settings log_settings_for(const log_settings *settings, const char *name)
{
	struct file_settings file = {0};
	FL_EACH (rule, settings->rules) {
		if (!applies(rule, name))
			continue;
		file.zone = rule->zone ? rule->zone : file.zone;
		file.year = rule->year ? rule->year : file.year;
		file.date_order = rule->date_order ? rule->date_order : file.date_order;
		file.offset = rule->has_offset ? rule->offset : file.offset;
		file.custom = rule->custom.pattern ? &rule->custom : file.custom;
	}
	file.zone_given = file.zone != NULL;
	file.zone = file.zone ? file.zone : settings->own_zone;
	return file;
}

fl_error *log_settings_check_offsets(const log_settings *settings, const fl_strings *names)
{
	FL_EACH (rule, settings->rules) {
		bool used = !rule->from_option;
		FL_EACH (name, *names)
			used = used || applies(rule, *name);
		if (!used)
			return fl_error_new(FL_EUSAGE, "--offset names %s, which is not among the logs", rule->glob);
	}
	return NULL;
}
