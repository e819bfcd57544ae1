/*
 * What was entered at the prompts, kept from one run to the next. The file is the user's and never the project's, so
 * nothing that a checkout brings is ever one key from running.
 */
#pragma once

#include "faultline/base.h"

/* How many entries the file keeps, of both kinds together. */
#define HISTORY_LIMIT 500

/* Each is also the first character of an entry's line in the file. */
enum history_kind { HISTORY_COMMAND = ':', HISTORY_QUERY = '/' };

/* All zeroes is an empty one that is not kept. */
typedef struct prompt_history {
	char *path;
	fl_strings commands, queries; /* oldest first */
} prompt_history;
void prompt_history_free(prompt_history *history);

/* $XDG_STATE_HOME/faultline/history, by default under ~/.local/state; NULL with no home. */
char *history_path(void);
/* Takes the path, which may be NULL. After an error from either of these two, the file is left alone. */
FL_MUST_USE fl_error *history_load(prompt_history *history, char *path);
/* An empty text, or one that repeats the last, is not added. One that starts with a blank stays out of the file. */
FL_MUST_USE fl_error *history_add(prompt_history *history, enum history_kind kind, const char *text);
fl_strings *history_of(prompt_history *history, enum history_kind kind);
