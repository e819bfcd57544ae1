/* What the options and the [log] sections of faultline.ini say about each file. */
#pragma once

#include "layout.h"

struct file_settings {
	const fl_zone *zone;
	bool zone_given;
	int year;
	enum fl_date_order date_order;
	int64_t offset;
	const struct custom_layout *custom; /* or NULL */
};

/* Reference-counted, since indexes keep pointers to its patterns. */
typedef struct log_settings log_settings;
FL_MUST_USE fl_error *log_settings_read(log_settings **out, const struct fl_log_options *options, const fl_ini *ini);
log_settings *log_settings_ref(log_settings *settings);
void log_settings_free(log_settings *settings);

struct file_settings log_settings_for(const log_settings *settings, const char *name);
/* An --offset that names none of the files is an error. */
FL_MUST_USE fl_error *log_settings_check_offsets(const log_settings *settings, const fl_strings *names);
