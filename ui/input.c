/* See input.h. */
#include "input.h"

#include <ctype.h>
#include <curses.h>
#include <errno.h>
#include <limits.h>

#define KEY_PASTE_START (KEY_MAX + 1001)
#define KEY_PASTE_END (KEY_MAX + 1002)
#define KEY_NEW_MOUSE (KEY_MAX + 1003)
#define KEY_OLD_MOUSE (KEY_MAX + 1004)
#define SEQUENCE_PATIENCE_MS 200
#define DOUBLE_CLICK_SECONDS 0.4
/* After so long a silence the end of a paste is taken as lost, or no key would work again. */
#define PASTE_SECONDS 5
#define FUNCTION_KEYS 12
/* More than any report of the mouse needs. */
#define SEQUENCE_SIZE 32
#define OLD_REPORT_SIZE 3

enum { LEFT_BUTTON = 0, WHEEL_UP = 64, WHEEL_DOWN = 65, MOUSE_MODIFIERS = 4 | 8 | 16 };

struct named_key {
	const char *text;
	int key;
};

static const struct named_key names[] = {
	{"Space", ' '},       {"Enter", '\r'},     {"Tab", '\t'},       {"Shift-Tab", KEY_BTAB},
	{"Esc", KEY_ESCAPE},  {"Up", KEY_UP},      {"Down", KEY_DOWN},  {"Left", KEY_LEFT},
	{"Right", KEY_RIGHT}, {"PgUp", KEY_PPAGE}, {"PgDn", KEY_NPAGE}, {"Home", KEY_HOME},
	{"End", KEY_END},     {"Insert", KEY_IC},  {"Delete", KEY_DC},  {"Backspace", KEY_BACKSPACE},
};

int key_parse(fl_span name)
{
	uint64_t number;
	if (name.size == 1)
		return name.data[0] > ' ' && name.data[0] <= '~' ? name.data[0] : 0;
	for (size_t i = 0; i < FL_COUNT(names); i++) {
		if (fl_span_is_nocase(name, names[i].text))
			return names[i].key;
	}
	bool control =
		fl_span_is_nocase(fl_span_head(name, name.size - 1), "Ctrl-") || (name.size == 2 && name.data[0] == '^');
	if (control && isalpha((unsigned char)name.data[name.size - 1]))
		return CONTROL(name.data[name.size - 1]);
	if (fl_span_eat(&name, "F") && fl_span_to_u64(name, &number) && number >= 1 && number <= FUNCTION_KEYS)
		return KEY_F((int)number);
	return 0;
}

void key_spell(int key, fl_buf *out)
{
	for (size_t i = 0; i < FL_COUNT(names); i++) {
		if (key == names[i].key) {
			fl_buf_puts(out, names[i].text);
			return;
		}
	}
	if (key > KEY_F0)
		fl_buf_printf(out, "F%d", key - KEY_F0);
	else if (key < ' ')
		fl_buf_printf(out, "Ctrl-%c", key + '@');
	else
		fl_buf_putc(out, (char)key);
}

void input_start(void)
{
	/* Terminals send either form of these, whatever TERM claims. */
	static const struct named_key sequences[] = {
		{"\033[200~", KEY_PASTE_START}, {"\033[201~", KEY_PASTE_END}, {"\033[A", KEY_UP},        {"\033[B", KEY_DOWN},
		{"\033[C", KEY_RIGHT},          {"\033[D", KEY_LEFT},         {"\033[H", KEY_HOME},      {"\033[F", KEY_END},
		{"\033OH", KEY_HOME},           {"\033OF", KEY_END},          {"\033[1~", KEY_HOME},     {"\033[4~", KEY_END},
		{"\033[Z", KEY_BTAB},           {"\033[<", KEY_NEW_MOUSE},    {"\033[M", KEY_OLD_MOUSE},
	};
	define_key(NULL, KEY_MOUSE);
	for (size_t i = 0; i < FL_COUNT(sequences); i++)
		define_key(sequences[i].text, sequences[i].key);
}

/* The next byte of a sequence that has begun. */
static int sequence_byte(void)
{
	timeout(SEQUENCE_PATIENCE_MS);
	int byte = getch();
	timeout(0);
	return byte;
}

/* The rest of a control sequence, up to and with its final byte. */
static void read_sequence(fl_buf *out)
{
	for (int byte = ' '; byte >= ' ' && byte < '@';) {
		byte = sequence_byte();
		if (out->size < SEQUENCE_SIZE)
			fl_buf_putc(out, (char)byte);
	}
}

/* After an Esc: drops the rest of a control sequence that curses does not know, so that it is not taken for keys. */
static bool skip_unknown_sequence(void)
{
	FL_SCOPED(fl_buf) dropped = {0};
	int next = getch();
	if (next == '[')
		read_sequence(&dropped);
	else if (next != ERR)
		ungetch(next);
	return next == '[';
}

static bool take_number(fl_span *rest, const char *ending, int *out)
{
	fl_span digits;
	uint64_t number;
	if (!fl_span_cut(*rest, ending, &digits, rest) || !fl_span_to_u64(digits, &number) || number > SHRT_MAX)
		return false;
	*out = (int)number;
	return true;
}

struct input mouse_parse(fl_span report)
{
	int button, x, y;
	if (fl_span_eat(&report, "M") && report.size == OLD_REPORT_SIZE) {
		button = (unsigned char)report.data[0] - ' ';
		x = (unsigned char)report.data[1] - ' ';
		y = (unsigned char)report.data[2] - ' ';
	} else if (!fl_span_eat(&report, "<") || !take_number(&report, ";", &button) || !take_number(&report, ";", &x) ||
	           !take_number(&report, "M", &y)) {
		return (struct input){0};
	}
	struct input input = {.x = x - 1, .y = y - 1};
	button &= ~MOUSE_MODIFIERS;
	if (button == LEFT_BUTTON)
		input.kind = INPUT_CLICK;
	else if (button == WHEEL_UP || button == WHEEL_DOWN)
		input.kind = button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
	return input;
}

/* Curses' own reader drops a press that arrives together with its release, as a tap on a touchpad does. */
static struct input read_mouse(struct keyboard *keyboard, int key)
{
	FL_SCOPED(fl_buf) report = {0};
	if (key == KEY_NEW_MOUSE) {
		fl_buf_putc(&report, '<');
		read_sequence(&report);
	} else {
		fl_buf_putc(&report, 'M');
		for (int i = 0; i < OLD_REPORT_SIZE; i++)
			fl_buf_putc(&report, (char)sequence_byte());
	}
	struct input input = mouse_parse(fl_buf_span(&report));
	if (input.kind != INPUT_CLICK)
		return input;
	const struct input *last = &keyboard->last_click;
	if (last->kind == INPUT_CLICK && last->x == input.x && last->y == input.y &&
	    fl_clock() - keyboard->click_time < DOUBLE_CLICK_SECONDS)
		input.kind = INPUT_DOUBLE_CLICK;
	keyboard->last_click = input;
	keyboard->click_time = fl_clock();
	return input;
}

int key_usual_meaning(int key)
{
	return key == CONTROL('J') ? '\r' : key == CONTROL('H') ? KEY_BACKSPACE : key;
}

/* INPUT_NONE here means that the key stands for nothing. */
static struct input interpret(struct keyboard *keyboard, int key)
{
	keyboard->pasting = keyboard->pasting && fl_clock() - keyboard->paste_time < PASTE_SECONDS;
	if (keyboard->pasting || key == KEY_PASTE_START || key == KEY_PASTE_END) {
		keyboard->pasting = key != KEY_PASTE_END;
		keyboard->paste_time = fl_clock();
		return (struct input){.kind = key < KEY_MIN ? INPUT_PASTED : INPUT_NONE, .key = key};
	}
	if (key == KEY_NEW_MOUSE || key == KEY_OLD_MOUSE)
		return read_mouse(keyboard, key);
	if (key == KEY_RESIZE || (key == KEY_ESCAPE && skip_unknown_sequence()))
		return (struct input){0};
	if (key == KEY_ENTER)
		key = '\r';
	else if (key == 0x7f)
		key = KEY_BACKSPACE;
	return (struct input){.kind = INPUT_KEY, .key = key};
}

struct input input_next(struct keyboard *keyboard)
{
	for (;;) {
		errno = 0;
		int key = getch();
		if (key == ERR)
			return (struct input){.kind = errno == EIO ? INPUT_HANG_UP : INPUT_NONE};
		struct input input = interpret(keyboard, key);
		if (input.kind != INPUT_NONE)
			return input;
	}
}
