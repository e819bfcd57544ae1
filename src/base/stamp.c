/* Reading time stamps. Each reader takes a cursor, and may leave it anywhere when it fails. */
#include "faultline/base/stamp.h"

#include <strings.h>

#include "faultline/base/bytes.h"

/* Instants must fit 64 bits, with room for offsets. */
enum { FIRST_YEAR = 1900, LAST_YEAR = 2200 };

struct cursor {
	const char *at, *end;
};

static inline char peek(const struct cursor *in, ptrdiff_t ahead)
{
	return in->end - in->at > ahead ? in->at[ahead] : '\0';
}

static inline bool eat(struct cursor *in, char byte)
{
	if (peek(in, 0) != byte)
		return false;
	in->at++;
	return true;
}

static inline bool eat_blanks(struct cursor *in)
{
	const char *start = in->at;
	while (fl_is_blank(peek(in, 0)) && in->at - start < 3)
		in->at++;
	return in->at > start;
}

static inline int count_digits(const struct cursor *in)
{
	const char *at = in->at, *end = in->end - at > 20 ? at + 20 : in->end;
	while (at < end && fl_is_digit(*at))
		at++;
	return (int)(at - in->at);
}

static int count_letters(const struct cursor *in)
{
	int count = 0;
	while (count < 10 && fl_is_letter(peek(in, count)))
		count++;
	return count;
}

/* The caller has counted the digits. */
static inline int take_digits(struct cursor *in, int count)
{
	int value = 0;
	while (count--)
		value = value * 10 + (*in->at++ - '0');
	return value;
}

/* A number of one or two digits. */
static inline bool take_small(struct cursor *in, int *value)
{
	if (!fl_is_digit(peek(in, 0)))
		return false;
	*value = take_digits(in, fl_is_digit(peek(in, 1)) ? 2 : 1);
	return !fl_is_digit(peek(in, 0));
}

static inline int32_t take_fraction(struct cursor *in)
{
	static const int32_t scales[] = {1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
	int count = count_digits(in), kept = FL_MIN(count, 9);
	int32_t value = take_digits(in, kept) * scales[kept];
	in->at += count - kept;
	return value;
}

/* The number from 1 of the name that the next word is, in full or cut to three letters or more; else 0. */
static int take_name(struct cursor *in, const char *const *names, int count)
{
	int size = count_letters(in);
	for (int i = 0; size >= 3 && i < count; i++) {
		if ((*in->at | 0x20) == names[i][0] && strncasecmp(in->at, names[i], (size_t)size) == 0) {
			in->at += size;
			return i + 1;
		}
	}
	return 0;
}

static bool take_month(struct cursor *in, struct fl_stamp *stamp)
{
	static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
	                                    "july",    "august",   "september", "october", "november", "december"};
	return (stamp->month = take_name(in, names, FL_COUNT(names))) != 0;
}

static void skip_weekday(struct cursor *in)
{
	static const char *const names[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
	if (take_name(in, names, FL_COUNT(names))) {
		eat(in, ',');
		eat_blanks(in);
	}
}

/* +02, +0200 or +02:00. */
static inline bool take_offset(struct cursor *in, struct fl_stamp *stamp, int fewest_digits)
{
	char sign = peek(in, 0);
	if (sign != '+' && sign != '-')
		return false;
	struct cursor next = {in->at + 1, in->end};
	int digits = count_digits(&next);
	if (digits < fewest_digits || (digits > 2 && digits != 4))
		return false;
	int hours = take_digits(&next, FL_MIN(digits, 2)), minutes = 0;
	if (digits == 4 || (peek(&next, 0) == ':' && fl_is_digit(peek(&next, 1)) && fl_is_digit(peek(&next, 2)))) {
		eat(&next, ':');
		minutes = take_digits(&next, 2);
	}
	if (hours > 14 || minutes > 45 || minutes % 15 || fl_is_alnum(peek(&next, 0)))
		return false;
	stamp->offset = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
	stamp->zoned = true;
	*in = next;
	return true;
}

/* Names that mean several zones (CST, IST) are stepped over, and leave the time in the user's zone. */
static bool take_zone_name(struct cursor *in, struct fl_stamp *stamp)
{
	enum { SEVERAL = 1 };
	static const struct {
		char name[5];
		short minutes;
	} zones[] = {
		{"UTC", 0},    {"GMT", 0},    {"Z", 0},       {"WET", 0},     {"WEST", 60},     {"BST", 60},
		{"CET", 60},   {"CEST", 120}, {"EET", 120},   {"EEST", 180},  {"MSK", 180},     {"SAST", 120},
		{"EST", -300}, {"EDT", -240}, {"CDT", -300},  {"MST", -420},  {"MDT", -360},    {"PST", -480},
		{"PDT", -420}, {"HST", -600}, {"BRT", -180},  {"JST", 540},   {"KST", 540},     {"HKT", 480},
		{"SGT", 480},  {"AWST", 480}, {"ACST", 570},  {"ACDT", 630},  {"AEST", 600},    {"AEDT", 660},
		{"NZST", 720}, {"NZDT", 780}, {"AKST", -540}, {"AKDT", -480}, {"CST", SEVERAL}, {"IST", SEVERAL},
	};
	int size = count_letters(in);
	if (size == 0 || size > 4 || (in->at[size - 1] != 'T' && !fl_is_one_of(in->at[size - 1], "CKZ")))
		return false;
	for (size_t i = 0; i < FL_COUNT(zones); i++) {
		if (zones[i].name[size] || memcmp(in->at, zones[i].name, (size_t)size) != 0)
			continue;
		in->at += size;
		if (!stamp->zoned && zones[i].minutes != SEVERAL) {
			stamp->zoned = true;
			stamp->offset = zones[i].minutes * 60;
		}
		if (zones[i].minutes == 0)
			take_offset(in, stamp, 1);
		return true;
	}
	return false;
}

static inline void take_zone(struct cursor *in, struct fl_stamp *stamp)
{
	if ((peek(in, 0) | 0x20) == 'z' && !fl_is_letter(peek(in, 1))) {
		in->at++;
		stamp->zoned = true;
		return;
	}
	if (take_offset(in, stamp, 2))
		return;
	struct cursor next = *in;
	eat(&next, ' ');
	if (take_offset(&next, stamp, 2)) {
		*in = next;
		eat(&next, ' '); /* Go writes both: +0100 CET */
	}
	if (fl_is_upper(peek(&next, 0)) && take_zone_name(&next, stamp))
		*in = next;
}

static inline void take_half_of_day(struct cursor *in, int *hour)
{
	struct cursor next = *in;
	if (!eat(&next, ' ') && fl_span_starts(fl_span_between(next.at, next.end), "\u202f"))
		next.at += 3; /* the narrow space of newer Java */
	int half = peek(&next, 0) | 0x20;
	if ((half != 'a' && half != 'p') || (peek(&next, 1) | 0x20) != 'm' || fl_is_alnum(peek(&next, 2)) || *hour > 12)
		return;
	*hour = *hour % 12 + (half == 'p' ? 12 : 0);
	in->at = next.at + 2;
}

static inline void take_subseconds(struct cursor *in, struct fl_stamp *stamp)
{
	char mark = peek(in, 0);
	if (!fl_is_one_of(mark, ".,:") || !fl_is_digit(peek(in, 1)))
		return;
	struct cursor next = {in->at + 1, in->end};
	int digits = count_digits(&next);
	if (mark == ',' && peek(&next, digits) == '.')
		return; /* the next cell of a row, such as an address */
	/* After a colon come milliseconds, which some writers do not pad. */
	stamp->nanoseconds = mark == ':' && digits <= 3 ? take_digits(&next, digits) * 1000000 : take_fraction(&next);
	*in = next;
}

static inline bool set_clock(struct fl_stamp *stamp, int hour, int minute, int second)
{
	stamp->seconds = hour * 3600 + minute * 60 + second;
	return hour <= 24 && minute < 60 && second <= 60;
}

/* 9:15, 09:15:00.123 or 09.15.00, then AM or PM, then a zone. */
static inline bool take_clock(struct cursor *in, struct fl_stamp *stamp, bool needs_seconds)
{
	int hour, minute, second = 0;
	if (!take_small(in, &hour))
		return false;
	char mark = peek(in, 0);
	if (!fl_is_one_of(mark, ":.-") || !eat(in, mark) || !take_small(in, &minute))
		return false;
	if (peek(in, 0) == mark && fl_is_digit(peek(in, 1))) {
		if (!eat(in, mark) || !take_small(in, &second))
			return false;
		take_subseconds(in, stamp);
	} else if (needs_seconds || mark != ':') {
		return false;
	}
	take_half_of_day(in, &hour);
	take_zone(in, stamp);
	return set_clock(stamp, hour, minute, second);
}

/* 091500, with any fraction and zone. */
static bool take_compact_clock(struct cursor *in, struct fl_stamp *stamp)
{
	if (count_digits(in) != 6)
		return false;
	int hour = take_digits(in, 2), minute = take_digits(in, 2), second = take_digits(in, 2);
	take_subseconds(in, stamp);
	take_zone(in, stamp);
	return set_clock(stamp, hour, minute, second);
}

/* What stands between a date and its clock. */
static inline bool take_gap(struct cursor *in)
{
	if (fl_is_one_of(peek(in, 0), "Tt_-:,;|@/")) {
		in->at++;
		eat(in, ' ');
		return true;
	}
	if (!eat_blanks(in))
		return false;
	if (fl_is_one_of(peek(in, 0), "-@") && peek(in, 1) == ' ')
		in->at += 2;
	return true;
}

static int full_year(int year)
{
	return year + (year < 70 ? 2000 : 1900);
}

static inline bool is_date(int year, int month, int day)
{
	if (year && (year < FIRST_YEAR || year > LAST_YEAR))
		return false;
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= fl_days_in_month(year, month));
}

static inline bool read_year_first(struct cursor *in, struct fl_stamp *stamp)
{
	stamp->form = FL_STAMP_ISO;
	stamp->year = take_digits(in, 4);
	char mark = peek(in, 0);
	if (!stamp->year || !fl_is_one_of(mark, "-/. ") || !eat(in, mark))
		return false;
	if (!(mark != ' ' && take_small(in, &stamp->month)) && !take_month(in, stamp))
		return false;
	if (!eat(in, mark) || !take_small(in, &stamp->day) || !take_gap(in))
		return false;
	return take_clock(in, stamp, false);
}

static bool take_year(struct cursor *in, struct fl_stamp *stamp)
{
	if (count_digits(in) != 4)
		return false;
	stamp->year = take_digits(in, 4);
	return stamp->year != 0;
}

/* After the day: /Mar/2025:09:15:00, -Mar-25 09:15:00 or " Mar 09:15:00". */
static bool read_day_first(struct cursor *in, struct fl_stamp *stamp, char mark)
{
	stamp->form = FL_STAMP_NAMED;
	if (!take_month(in, stamp) || !eat(in, mark))
		return false;
	if (mark == ' ' && peek(in, 2) == ':') {
		stamp->form = FL_STAMP_SYSLOG;
		return take_clock(in, stamp, true);
	}
	if (count_digits(in) == 2)
		stamp->year = full_year(take_digits(in, 2));
	else if (!take_year(in, stamp))
		return false;
	return take_gap(in) && take_clock(in, stamp, false);
}

static bool read_numbers(struct cursor *in, struct fl_stamp *stamp, char mark)
{
	stamp->separator = mark;
	stamp->form = FL_STAMP_MONTH_DAY;
	if (!take_small(in, &stamp->day))
		return false;
	if (mark != ' ' && eat(in, mark)) {
		stamp->form = count_digits(in) == 2 ? FL_STAMP_SHORT : FL_STAMP_NUMERIC;
		if (!(stamp->form == FL_STAMP_SHORT ? take_small(in, &stamp->year) : take_year(in, stamp)))
			return false;
	}
	if (mark == ' ' || !take_gap(in) || !take_clock(in, stamp, stamp->form == FL_STAMP_MONTH_DAY))
		return false;
	for (enum fl_date_order order = FL_ORDER_MDY; order <= FL_ORDER_YMD; order++) {
		struct fl_stamp trial = *stamp;
		if (fl_stamp_arrange(&trial, order))
			return true;
	}
	return false;
}

static bool read_small_first(struct cursor *in, struct fl_stamp *stamp, int digits)
{
	char mark = peek(in, digits);
	if (mark == ':') {
		stamp->form = FL_STAMP_CLOCK;
		return peek(in, digits + 3) == ':' && take_clock(in, stamp, true);
	}
	if (!fl_is_one_of(mark, "/.- "))
		return false;
	int first = take_digits(in, digits);
	in->at++;
	if (fl_is_letter(peek(in, 0))) {
		stamp->day = first;
		return read_day_first(in, stamp, mark);
	}
	stamp->month = first;
	return read_numbers(in, stamp, mark);
}

/* A date of 6 or 8 digits, then a clock; or all 14 digits together. */
static bool read_compact(struct cursor *in, struct fl_stamp *stamp, int digits)
{
	stamp->form = digits == 8 ? FL_STAMP_ISO : FL_STAMP_COMPACT;
	stamp->year = digits == 6 ? full_year(take_digits(in, 2)) : take_digits(in, 4);
	stamp->month = take_digits(in, 2);
	stamp->day = take_digits(in, 2);
	if (!stamp->year || (digits != 14 && !take_gap(in)))
		return false;
	return take_compact_clock(in, stamp) || take_clock(in, stamp, true);
}

static bool read_epoch(struct cursor *in, struct fl_stamp *stamp, int digits)
{
	static const int32_t scales[] = {1000000000, 1000000, 1000, 1};
	if (*in->at != '1' && *in->at != '2')
		return false;
	int64_t high = take_digits(in, 1);
	stamp->form = FL_STAMP_EPOCH;
	stamp->zoned = true;
	stamp->seconds = high * 1000000000 + take_digits(in, 9);
	int32_t unit = scales[(digits - 10) / 3];
	stamp->nanoseconds = take_digits(in, digits - 10) * unit;
	if (peek(in, 0) == '.' && fl_is_digit(peek(in, 1)) && eat(in, '.'))
		stamp->nanoseconds += (int32_t)((int64_t)take_fraction(in) * unit / FL_SECOND);
	return !fl_is_letter(peek(in, 0));
}

/* 1.7419437084900389e+09, as Go writes a float. */
static bool read_scientific(struct cursor *in, struct fl_stamp *stamp)
{
	char digits[] = "1000000000000000000";
	struct cursor next = {in->at + 2, in->end};
	int count = count_digits(&next);
	memcpy(digits + 1, next.at, (size_t)FL_MIN(count, 18));
	fl_span rest = fl_span_between(next.at + count, next.end);
	if (!fl_span_eat(&rest, "e") && !fl_span_eat(&rest, "E"))
		return false;
	fl_span_eat(&rest, "+");
	if (!fl_span_eat(&rest, "09") && !fl_span_eat(&rest, "9") && !fl_span_eat(&rest, "12"))
		return false;
	in->at = rest.data;
	return read_epoch(&(struct cursor){digits, digits + 19}, stamp, 19);
}

static inline int two_digits(const char *at)
{
	return (at[0] - '0') * 10 + at[1] - '0';
}

/* Most stamps start exactly like 2025-03-14T09:15:00, which is worth checking for in one go. */
static inline bool starts_as_usual(const struct cursor *in)
{
	static const char places[] = {0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 17, 18};
	const char *at = in->at;
	if (in->end - at < 20 || at[4] != '-' || at[7] != '-' || (at[10] != 'T' && at[10] != ' ') || at[13] != ':' ||
	    at[16] != ':')
		return false;
	bool digits = !fl_is_digit(at[19]) && at[0] != '0';
#pragma GCC unroll 14
	for (size_t i = 0; i < sizeof(places); i++)
		digits &= fl_is_digit(at[(int)places[i]]);
	return digits;
}

static inline bool read_usual(struct cursor *in, struct fl_stamp *stamp)
{
	const char *at = in->at;
	int hour = two_digits(at + 11);
	stamp->form = FL_STAMP_ISO;
	stamp->year = two_digits(at) * 100 + two_digits(at + 2);
	stamp->month = two_digits(at + 5);
	stamp->day = two_digits(at + 8);
	in->at += 19;
	take_subseconds(in, stamp);
	take_half_of_day(in, &hour);
	take_zone(in, stamp);
	return set_clock(stamp, hour, two_digits(at + 14), two_digits(at + 17));
}

static inline bool read_from_digit(struct cursor *in, struct fl_stamp *stamp)
{
	if (starts_as_usual(in))
		return read_usual(in, stamp);
	int digits = count_digits(in);
	switch (digits) {
	case 1:
		if (*in->at == '1' && peek(in, 1) == '.' && read_scientific(in, stamp))
			return true;
		return read_small_first(in, stamp, digits);
	case 2:
		return read_small_first(in, stamp, digits);
	case 4:
		return read_year_first(in, stamp);
	case 6:
	case 8:
	case 14:
		return read_compact(in, stamp, digits);
	case 10:
	case 13:
	case 16:
	case 19:
		return read_epoch(in, stamp, digits);
	default:
		return false;
	}
}

/* Mar 14 09:15:00, with a year before the clock, after it, or nowhere. */
static bool read_month_first(struct cursor *in, struct fl_stamp *stamp, bool had_weekday)
{
	if (!take_month(in, stamp) || !(eat_blanks(in) || eat(in, '-') || eat(in, '/')) || !take_small(in, &stamp->day))
		return false;
	eat(in, ',');
	if (!eat_blanks(in) && !eat(in, '-') && !eat(in, '/'))
		return false;
	stamp->form = FL_STAMP_NAMED;
	if (take_year(in, stamp))
		return take_gap(in) && take_clock(in, stamp, false);
	if (!take_clock(in, stamp, true))
		return false;
	struct cursor next = *in;
	bool could_be_year = peek(in, 1) == '2' ? peek(in, 2) == '0' : had_weekday && peek(in, 1) == '1';
	if (could_be_year && !fl_is_alnum(peek(in, 5)) && eat(&next, ' ') && take_year(&next, stamp)) {
		*in = next;
		take_zone(in, stamp);
	} else {
		stamp->form = FL_STAMP_SYSLOG;
	}
	return true;
}

static bool read_klog(struct cursor *in, struct fl_stamp *stamp)
{
	if (!fl_is_one_of(*in->at++, "IWEFD"))
		return false;
	int digits = count_digits(in);
	if (digits != 4 && digits != 8)
		return false;
	stamp->form = FL_STAMP_KLOG;
	stamp->year = take_digits(in, digits - 4);
	stamp->month = take_digits(in, 2);
	stamp->day = take_digits(in, 2);
	return eat(in, ' ') && take_clock(in, stamp, true);
}

static bool read_from_letter(struct cursor *in, struct fl_stamp *stamp)
{
	if (fl_is_digit(peek(in, 1)))
		return read_klog(in, stamp);
	const char *start = in->at;
	skip_weekday(in);
	if (fl_is_digit(peek(in, 0)))
		return read_from_digit(in, stamp) && stamp->form < FL_STAMP_MONTH_DAY;
	return read_month_first(in, stamp, in->at > start);
}

size_t fl_stamp_read(fl_span text, struct fl_stamp *stamp)
{
	*stamp = (struct fl_stamp){0};
	if (text.size < 7)
		return 0;
	struct cursor in = {text.data, text.data + text.size};
	bool found =
		fl_is_digit(*in.at) ? read_from_digit(&in, stamp) : fl_is_letter(*in.at) && read_from_letter(&in, stamp);
	if (found && (stamp->form >= FL_STAMP_CLOCK || fl_stamp_is_ambiguous(stamp) ||
	              is_date(stamp->year, stamp->month, stamp->day)))
		return (size_t)(in.at - text.data);
	*stamp = (struct fl_stamp){0};
	return 0;
}

bool fl_stamp_arrange(struct fl_stamp *stamp, enum fl_date_order order)
{
	int first = stamp->month, second = stamp->day, third = stamp->year;
	int year = third, month = first, day = second;
	if (order == FL_ORDER_DMY) {
		month = second;
		day = first;
	} else if (order == FL_ORDER_YMD) {
		if (stamp->form != FL_STAMP_SHORT)
			return false;
		year = first;
		month = second;
		day = third;
	}
	if (stamp->form == FL_STAMP_SHORT)
		year = full_year(year);
	if (!is_date(year, month, day))
		return false;
	stamp->year = year;
	stamp->month = month;
	stamp->day = day;
	return true;
}
