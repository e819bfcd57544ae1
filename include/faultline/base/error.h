/* Errors are values: a function that can fail returns NULL, or an error that its caller owns. */
#pragma once

#include "faultline/base/memory.h"

enum fl_error_code {
	FL_EUSAGE,     /* the arguments make no sense */
	FL_EINPUT,     /* a file or a command's output is not what it must be */
	FL_ELIMIT,     /* input is past a stated limit */
	FL_ESYSTEM,    /* the operating system or a library refused */
	FL_ECANCELLED, /* the user cancelled */
};

typedef struct fl_error {
	enum fl_error_code code;
	char *message; /* the place, the cause and what to do next; it may hold users' raw text */
} fl_error;

FL_NONNULL_RESULT FL_PRINTF(2, 3) fl_error *fl_error_new(enum fl_error_code code, const char *format, ...);
/* FL_ESYSTEM, with ": " and the text of errno appended. */
FL_NONNULL_RESULT FL_PRINTF(1, 2) fl_error *fl_error_errno(const char *format, ...);
/* Takes `error`, and returns it with "CONTEXT: " in front. NULL stays NULL. */
FL_PRINTF(2, 3) fl_error *fl_error_wrap(fl_error *error, const char *format, ...);
/* NULL is allowed. */
void fl_error_free(fl_error *error);
FL_DEFINE_AUTO(fl_error)

/* Returns the error from the calling function, if there is one. */
#define FL_TRY(call)                \
	do {                            \
		fl_error *raised_ = (call); \
		if (raised_)                \
			return raised_;         \
	} while (0)
