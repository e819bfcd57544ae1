/* The syntax of a style, and rounding a colour to what a terminal has. */
#include <ctype.h>

#include "theme.h"

#define DIRECT_COLOURS (1 << 24)

static bool parse_rgb(int *out, fl_span digits)
{
	char text[7] = {0};
	if (digits.size != 6)
		return false;
	for (size_t i = 0; i < digits.size; i++) {
		if (!isxdigit((unsigned char)digits.data[i]))
			return false;
		text[i] = digits.data[i];
	}
	*out = COLOUR_RGB | (int)strtol(text, NULL, 16);
	return true;
}

static bool parse_colour(int *out, fl_span word)
{
	static const char *const names[] = {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"};
	uint64_t number;
	if (fl_span_is_nocase(word, "default")) {
		*out = COLOUR_DEFAULT;
		return true;
	}
	if (fl_span_to_u64(word, &number) && number <= 255) {
		*out = (int)number;
		return true;
	}
	if (fl_span_eat(&word, "#"))
		return parse_rgb(out, word);
	int first = fl_span_eat(&word, "bright-") ? 8 : 0;
	for (int i = 0; i < (int)FL_COUNT(names); i++) {
		if (fl_span_is_nocase(word, names[i])) {
			*out = first + i;
			return true;
		}
	}
	return false;
}

static unsigned parse_attribute(fl_span word)
{
	static const char *const names[] = {"bold", "dim", "underline", "reverse"}; /* in the order of the flags */
	for (unsigned i = 0; i < FL_COUNT(names); i++) {
		if (fl_span_is_nocase(word, names[i]))
			return 1U << i;
	}
	return 0;
}

static fl_span next_word(fl_span *rest)
{
	*rest = fl_span_trim(*rest);
	size_t size = 0;
	while (size < rest->size && !isspace((unsigned char)rest->data[size]))
		size++;
	fl_span word = fl_span_head(*rest, size);
	*rest = fl_span_from(*rest, size);
	return word;
}

bool style_parse(struct style *out, fl_span text, fl_span *bad)
{
	struct style style = {COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
	fl_span_cut(text, ";", &text, NULL);
	for (bool first = true; (*bad = next_word(&text)).size; first = false) {
		if (parse_attribute(*bad)) {
			style.flags |= parse_attribute(*bad);
		} else if (fl_span_is(*bad, "on") && fl_span_trim(text).size) {
			*bad = next_word(&text);
			if (!parse_colour(&style.background, *bad))
				return false;
		} else if (!first || !parse_colour(&style.foreground, *bad)) {
			return false;
		}
	}
	*out = style;
	return true;
}

/* xterm's palette: 16 named colours, a cube of six levels a side, and 24 greys. */
static int palette_rgb(int number)
{
	static const int named[16] = {0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
	                              0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
	static const int levels[6] = {0, 95, 135, 175, 215, 255};
	if (number < 16)
		return named[number];
	if (number >= 232)
		return (8 + 10 * (number - 232)) * 0x010101;
	number -= 16;
	return levels[number / 36] << 16 | levels[number / 6 % 6] << 8 | levels[number % 6];
}

static int channel(int rgb, int index)
{
	return rgb >> (8 * index) & 0xff;
}

static int distance(int a, int b)
{
	int sum = 0;
	for (int i = 0; i < 3; i++)
		sum += (channel(a, i) - channel(b, i)) * (channel(a, i) - channel(b, i));
	return sum;
}

/* With eight colours the hue matters most: by distance, every pastel would be white. */
static int nearest_hue(int rgb)
{
	int red = channel(rgb, 2);
	int green = channel(rgb, 1);
	int blue = channel(rgb, 0);
	int high = FL_MAX(red, FL_MAX(green, blue));
	int low = FL_MIN(red, FL_MIN(green, blue));
	if (high - low < 32)
		return high < 128 ? 0 : 7;
	int middle = (high + low) / 2;
	return (red > middle) | (green >= middle) << 1 | (blue > middle) << 2;
}

int colour_round(int colour, int available)
{
	if (colour == COLOUR_DEFAULT || available < 8)
		return COLOUR_DEFAULT;
	int rgb = colour & COLOUR_RGB ? colour & ~COLOUR_RGB : palette_rgb(colour);
	if (available >= DIRECT_COLOURS) /* there, numbers below 8 are still the named colours */
		return colour < 8 ? colour : FL_MAX(rgb, 8);
	if (colour < (available >= 256 ? 256 : FL_MIN(available, 16)))
		return colour;
	if (available < 256)
		return nearest_hue(rgb);
	int best = 16; /* users change the first 16, so those are never a match for a given shade */
	for (int number = best; number < 256; number++) {
		if (distance(palette_rgb(number), rgb) < distance(palette_rgb(best), rgb))
			best = number;
	}
	return best;
}
