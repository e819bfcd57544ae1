/* What the user does at the terminal: keys and their names, pasted text and the mouse. */
#pragma once

#include "faultline/base.h"

#define CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 27

enum input_kind {
	INPUT_NONE, /* nothing more for now */
	INPUT_KEY,
	INPUT_PASTED, /* one byte of pasted text, which is never a key */
	INPUT_CLICK,
	INPUT_DOUBLE_CLICK,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	INPUT_HANG_UP,
};

struct input {
	enum input_kind kind;
	int key; /* a byte, or one of curses' KEY_ codes. Enter is '\r', and Backspace KEY_BACKSPACE */
	int x, y;
};

struct keyboard {
	bool pasting;
	double paste_time;
	struct input last_click;
	double click_time;
};

/* Teaches curses the sequences that terminfo leaves out. */
void input_start(void);
/* Never waits. */
struct input input_next(struct keyboard *keyboard);

/* A report without its Esc and bracket: "<BUTTON;X;YM", or "M" and three bytes. A release is INPUT_NONE. */
struct input mouse_parse(fl_span report);

/* Some terminals send Ctrl-J for Enter and Ctrl-H for Backspace, so they mean that unless they are bound. */
int key_usual_meaning(int key);
/* A key from its name ("j", "Ctrl-D", "^D", "PgDn", "F1"), or 0. */
int key_parse(fl_span name);
void key_spell(int key, fl_buf *out);
