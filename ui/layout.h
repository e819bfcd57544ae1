/* Where everything goes on a screen of any size. */
#pragma once

#include "paint.h"
#include "pane.h"

#define ANY_HEIGHT 10000

struct layout_request {
	int width, height;
	enum pane_id focus;
	enum pane_id tab; /* the pane above Source on a small screen */
	bool zoomed;
	int wanted[PANE_COUNT]; /* the rows each pane has use for: 0 if it is empty, or up to ANY_HEIGHT */
};

/* What is not shown has no height. */
struct layout {
	struct rect top, tabs, rule, status, key_bar;
	struct rect titles[PANE_COUNT];
	struct rect bodies[PANE_COUNT];
};

struct layout layout_compute(const struct layout_request *request);
bool rect_holds(struct rect area, int x, int y);
