/* Time zones from TZif files (RFC 8536) and POSIX rules, because libc can only use one zone, set in the environment. */
#include "faultline/base/bytes.h"
#include "faultline/base/fs.h"
#include "faultline/base/stamp.h"

enum { HEADER_SIZE = 44, FILE_LIMIT = 1 << 20, LAST_RULE_YEAR = 2200, HOUR = 3600 };

struct change {
	int64_t at;
	int32_t offset;
};

struct fl_zone {
	char *name;
	int32_t first_offset;
	FL_VEC(struct change) changes;
};

static int take_number(fl_span *rest)
{
	int value = 0;
	for (int i = 0; i < 4 && fl_is_digit(fl_span_at(*rest, 0)); i++, *rest = fl_span_from(*rest, 1))
		value = value * 10 + rest->data[0] - '0';
	return value;
}

/* [+-]h[:mm[:ss]] or [+-]hhmm, in seconds. */
static bool take_duration(fl_span *rest, int32_t *seconds)
{
	int sign = fl_span_eat(rest, "-") ? -1 : 1;
	fl_span_eat(rest, "+");
	size_t before = rest->size;
	int hours = take_number(rest), minutes = 0;
	if (before - rest->size == 4) {
		minutes = hours % 100;
		hours /= 100;
	} else if (fl_span_eat(rest, ":")) {
		minutes = take_number(rest);
	}
	*seconds = sign * (hours * HOUR + minutes * 60 + (fl_span_eat(rest, ":") ? take_number(rest) : 0));
	return rest->size < before && hours <= 167;
}

static bool take_abbreviation(fl_span *rest)
{
	if (fl_span_starts(*rest, "<"))
		return fl_span_cut(*rest, ">", NULL, rest);
	size_t size = 0;
	while (fl_is_letter(fl_span_at(*rest, size)))
		size++;
	*rest = fl_span_from(*rest, size);
	return size >= 3;
}

/* ",Mmonth.week.weekday[/time]", where week 5 is the last. */
struct rule {
	int month, week, weekday;
	int32_t time;
};

static bool take_rule(fl_span *rest, struct rule *rule)
{
	if (!fl_span_eat(rest, ",M"))
		return false;
	rule->month = take_number(rest);
	rule->week = fl_span_eat(rest, ".") ? take_number(rest) : 0;
	rule->weekday = fl_span_eat(rest, ".") ? take_number(rest) : 7;
	rule->time = 2 * HOUR;
	return rule->month >= 1 && rule->month <= 12 && rule->week >= 1 && rule->week <= 5 && rule->weekday < 7 &&
	       (!fl_span_eat(rest, "/") || take_duration(rest, &rule->time));
}

static int64_t rule_local_time(const struct rule *rule, int year)
{
	int64_t first = fl_days_from_date(year, rule->month, 1);
	int weekday = (int)((first + 4) % 7); /* 1970 began on a Thursday */
	int day = (rule->weekday - weekday + 7) % 7 + (rule->week - 1) * 7;
	if (day >= fl_days_in_month(year, rule->month))
		day -= 7;
	return (first + day) * FL_DAY_SECONDS + rule->time;
}

static void add_change(fl_zone *zone, struct change change)
{
	if (!zone->changes.count || change.at > zone->changes.items[zone->changes.count - 1].at)
		FL_PUSH(zone->changes, change);
}

/* Spells out a rule such as CET-1CEST,M3.5.0,M10.5.0/3 for the years after the known changes. POSIX counts westwards.
 */
static bool add_posix_rule(fl_zone *zone, fl_span rest)
{
	int32_t winter, summer;
	if (!take_abbreviation(&rest) || !take_duration(&rest, &winter))
		return false;
	if (!zone->changes.count)
		zone->first_offset = -winter;
	if (!rest.size)
		return true;
	summer = winter - HOUR;
	struct rule start, end;
	if (!take_abbreviation(&rest) || (!fl_span_starts(rest, ",") && !take_duration(&rest, &summer)) ||
	    !take_rule(&rest, &start) || !take_rule(&rest, &end))
		return false;
	for (int year = 1970; year <= LAST_RULE_YEAR; year++) {
		struct change on = {rule_local_time(&start, year) + winter, -summer};
		struct change off = {rule_local_time(&end, year) + summer, -winter};
		add_change(zone, on.at < off.at ? on : off);
		add_change(zone, on.at < off.at ? off : on);
	}
	return true;
}

static int64_t big_endian(const char *at, size_t size)
{
	uint64_t value = at[0] & 0x80 ? UINT64_MAX : 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | (unsigned char)at[i];
	return (int64_t)value;
}

struct block {
	size_t changes, types, size;
};

static bool read_block_header(fl_span file, size_t time_size, struct block *block)
{
	enum { UNIVERSAL, STANDARD, LEAPS, CHANGES, TYPES, CHARACTERS, COUNTS };
	if (file.size < HEADER_SIZE || !fl_span_starts(file, "TZif"))
		return false;
	size_t count[COUNTS];
	for (size_t i = 0; i < COUNTS; i++)
		count[i] = FL_MIN((uint32_t)big_endian(file.data + 20 + 4 * i, 4), (uint32_t)FILE_LIMIT);
	*block = (struct block){count[CHANGES], count[TYPES], HEADER_SIZE};
	block->size += count[CHANGES] * (time_size + 1) + count[TYPES] * 6 + count[CHARACTERS] +
	               count[LEAPS] * (time_size + 4) + count[STANDARD] + count[UNIVERSAL];
	return block->types && block->size <= file.size;
}

/* The first block has 32-bit times; the second, and the rule after it, are the ones to use. */
static bool read_tzif(fl_zone *zone, fl_span file)
{
	struct block block;
	if (!read_block_header(file, 4, &block))
		return false;
	file = fl_span_from(file, block.size);
	if (!read_block_header(file, 8, &block))
		return false;
	const char *times = file.data + HEADER_SIZE, *indexes = times + 8 * block.changes, *types = indexes + block.changes;
	zone->first_offset = (int32_t)big_endian(types, 4);
	for (size_t i = 0; i < block.changes; i++) {
		size_t type = FL_MIN((unsigned char)indexes[i], block.types - 1);
		add_change(zone, (struct change){big_endian(times + 8 * i, 8), (int32_t)big_endian(types + 6 * type, 4)});
	}
	add_posix_rule(zone, fl_span_trim(fl_span_from(file, block.size)));
	return true;
}

static bool read_zone_file(fl_zone *zone, const char *name)
{
	const char *folder = getenv("TZDIR");
	FL_AUTO_FREE char *path = fl_path_join(folder && *folder ? folder : "/usr/share/zoneinfo", name);
	FL_SCOPED(fl_buf) file = {0};
	if (!fl_path_is_file(path))
		return false;
	FL_AUTO(fl_error) *error = fl_file_read(path, FILE_LIMIT, &file);
	return !error && read_tzif(zone, fl_buf_span(&file));
}

static bool read_zone(fl_zone *zone, const char *name)
{
	fl_span rest = fl_span_of(name);
	if (!rest.size || fl_span_is_nocase(rest, "UTC") || fl_span_is(rest, "Z"))
		return true;
	if (*name == '+' || *name == '-')
		return take_duration(&rest, &zone->first_offset) && !rest.size && abs(zone->first_offset) <= 18 * HOUR;
	return read_zone_file(zone, name + (*name == ':')) || add_posix_rule(zone, rest);
}

fl_error *fl_zone_open(fl_zone **out, const char *name)
{
	FL_AUTO(fl_zone) *zone = FL_NEW(fl_zone);
	const char *wanted = name ? name : getenv("TZ");
	bool found = read_zone(zone, wanted ? wanted : "/etc/localtime");
	if (name && !found)
		return fl_error_new(FL_EUSAGE, "\"%s\" is not a time zone; give one such as Europe/Berlin, UTC or +05:30",
		                    name);
	/* As libc does, an unknown TZ means UTC. */
	if (!zone->changes.count && !zone->first_offset)
		wanted = "UTC";
	zone->name = fl_strdup(wanted ? wanted : "local time");
	*out = FL_TAKE(zone);
	return NULL;
}

void fl_zone_free(fl_zone *zone)
{
	if (!zone)
		return;
	free(zone->name);
	free(zone->changes.items);
	free(zone);
}

const char *fl_zone_name(const fl_zone *zone)
{
	return zone->name;
}

int32_t fl_zone_offset(const fl_zone *zone, int64_t seconds)
{
	size_t low = 0, high = zone->changes.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (zone->changes.items[middle].at <= seconds)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? zone->changes.items[low - 1].offset : zone->first_offset;
}

void fl_zone_local_offsets(const fl_zone *zone, int64_t local_seconds, int32_t offsets[static 2])
{
	int32_t before = fl_zone_offset(zone, local_seconds - FL_DAY_SECONDS);
	int32_t after = fl_zone_offset(zone, local_seconds + FL_DAY_SECONDS);
	bool before_fits = fl_zone_offset(zone, local_seconds - before) == before;
	bool after_fits = fl_zone_offset(zone, local_seconds - after) == after;
	offsets[0] = before_fits || !after_fits ? before : after;
	offsets[1] = after_fits ? after : before;
}
