/* What every cmocka program needs. They run from the top of the source tree. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "faultline/base.h"

/* Fails with the error's message, if the call gives one. */
#define assert_ok(call)                                      \
	do {                                                     \
		fl_error *unexpected_ = (call);                      \
		if (unexpected_) {                                   \
			fail_msg("%s: %s", #call, unexpected_->message); \
			abort();                                         \
		}                                                    \
	} while (0)

/* The call must give an error whose message holds `part`. */
#define assert_error(call, part)                                         \
	do {                                                                 \
		FL_AUTO(fl_error) *expected_ = (call);                           \
		assert_has(expected_ ? expected_->message : "(no error)", part); \
	} while (0)

#define assert_has(text, part)                             \
	do {                                                   \
		const char *whole_ = (text);                       \
		if (!strstr(whole_, part))                         \
			fail_msg("\"%s\" lacks \"%s\"", whole_, part); \
	} while (0)

#define assert_span(span, text)                       \
	do {                                              \
		FL_AUTO_FREE char *copy_ = fl_span_dup(span); \
		assert_string_equal(copy_, text);             \
	} while (0)

/* Writes a file, and its folders, under a scratch folder that is made at first use. Returns its path. */
static inline char *scratch_file(fl_scratch *scratch, const char *name, fl_span contents)
{
	if (!scratch->path)
		assert_ok(fl_scratch_make(scratch));
	char *path = fl_path_join(scratch->path, name);
	FL_AUTO_FREE char *parent = fl_path_parent(path);
	assert_ok(fl_folder_make(parent));
	assert_ok(fl_file_write(path, contents));
	return path;
}

/* The next number below `bound` in the sequence that *seed stands for. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed >> 24) % bound;
}
