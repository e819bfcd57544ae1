/* The Gregorian calendar. Years are counted from March here, so that the leap day comes last. */
#include "faultline/base/stamp.h"

enum { DAYS_IN_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 };

static int64_t days_before_year(int64_t year)
{
	return year * 365 + year / 4 - year / 100 + year / 400;
}

/* From March on, months of 31 and 30 days repeat every five, which are 153 days. */
static int days_before_month(int months_since_march)
{
	return (153 * months_since_march + 2) / 5;
}

int64_t fl_days_from_date(int year, int month, int day)
{
	return days_before_year(year - (month < 3)) + days_before_month((month + 9) % 12) + day - 1 - DAYS_BEFORE_1970;
}

void fl_date_from_days(int64_t days, int *year, int *month, int *day)
{
	days += DAYS_BEFORE_1970;
	int64_t years = days * 400 / DAYS_IN_400_YEARS + 1;
	while (days_before_year(years) > days)
		years--;
	int day_of_year = (int)(days - days_before_year(years)), months = (5 * day_of_year + 2) / 153;
	*day = day_of_year - days_before_month(months) + 1;
	*month = (months + 2) % 12 + 1;
	*year = (int)years + (*month < 3);
}

int fl_days_in_month(int year, int month)
{
	if (month == 2)
		return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
	return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

static char *put_digits(char *at, int64_t value, int count, char after)
{
	for (int i = count - 1; i >= 0; i--, value /= 10)
		at[i] = (char)('0' + value % 10);
	at[count] = after;
	return at + count + 1;
}

void fl_buf_add_instant(fl_buf *buf, int64_t instant)
{
	int64_t seconds = fl_floor_divide(instant, FL_SECOND), days = fl_floor_divide(seconds, FL_DAY_SECONDS);
	int64_t fraction = (instant % FL_SECOND + FL_SECOND) % FL_SECOND, clock = seconds - days * FL_DAY_SECONDS;
	int year, month, day, digits = 9;
	fl_date_from_days(days, &year, &month, &day);
	for (; digits > 3 && fraction % 1000 == 0; digits -= 3)
		fraction /= 1000;
	char text[32], *at = put_digits(text, year, 4, '-');
	at = put_digits(at, month, 2, '-');
	at = put_digits(at, day, 2, 'T');
	at = put_digits(at, clock / 3600, 2, ':');
	at = put_digits(at, clock / 60 % 60, 2, ':');
	at = put_digits(at, clock % 60, 2, '.');
	at = put_digits(at, fraction, digits, 'Z');
	fl_buf_add(buf, (fl_span){text, (size_t)(at - text)});
}
