/* Times as users type them into a filter. */
#include <math.h>

#include "clock.h"
#include "index.h"

/* Reads a whole time or, with `clock` appended, a bare date. */
static bool read_typed(const char *text, const char *clock, struct fl_stamp *stamp)
{
	FL_AUTO_FREE char *dated = fl_format("%s %s", text, clock), *with_seconds = fl_format("%s:00", text);
	const char *const spellings[] = {text, dated, with_seconds};
	for (size_t i = 0; i < FL_COUNT(spellings); i++) {
		if (*text && fl_stamp_read(fl_span_of(spellings[i]), stamp) == strlen(spellings[i]))
			return true;
	}
	return false;
}

/* A clock time is on the logs' first day, unless that is long before they start and the next day is within them. */
static int64_t place(const fl_timeline *timeline, const struct fl_stamp *stamp)
{
	/* With no name, these are the options and the settings that apply to all logs. */
	struct file_settings settings = log_settings_for(timeline->snapshot->store->settings, "");
	const struct fl_log_overview *overview = fl_timeline_overview(timeline);
	int64_t first = overview->first_time == FL_NO_TIME ? 0 : overview->first_time / FL_SECOND;
	log_clock clock = {
		.zone = settings.zone, .order = settings.date_order, .modified = first + fl_zone_offset(settings.zone, first)};
	if (!clock.order)
		clock.order = stamp->separator == '.' ? FL_ORDER_DMY : FL_ORDER_MDY;
	struct clock_hand hand;
	clock_hand_start(&hand, &clock, 0);
	int64_t instant = clock_hand_instant(&hand, *stamp), day = FL_DAY_SECONDS * FL_SECOND;
	if (stamp->form == FL_STAMP_CLOCK && instant < overview->first_time && instant + day <= overview->last_time)
		instant += day;
	return instant;
}

fl_error *fl_timeline_parse_time(const fl_timeline *timeline, const char *text, bool is_end, int64_t *out)
{
	const double decade = 3650.0 * FL_DAY_SECONDS;
	struct fl_stamp stamp;
	fl_span duration = fl_span_of(text);
	double seconds;
	*out = 0;
	fl_span_eat(&duration, "-");
	if (fl_is_letter(fl_span_at(duration, duration.size - 1)) && fl_span_to_seconds(duration, &seconds) &&
	    seconds < decade) {
		if (timeline)
			*out = fl_timeline_overview(timeline)->last_time - llround(seconds * (double)FL_SECOND);
		return NULL;
	}
	if (!read_typed(text, is_end ? "23:59:59.999999999" : "00:00:00", &stamp))
		return fl_error_new(
			FL_EUSAGE,
			"\"%s\" is not a time; give one such as 2025-03-14T09:15:00Z, 2025-03-14, 09:15 or 5m (before the last entry)",
			text);
	if (timeline)
		*out = place(timeline, &stamp);
	return NULL;
}
