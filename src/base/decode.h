/* The two steps between a file's bytes and its text. */
#pragma once

#include "faultline/base/error.h"
#include "faultline/base/text.h"

typedef struct decompressor decompressor;

/* Enough bytes to tell every format. */
enum { MAGIC_SIZE = 10 };

/* NULL if `start` does not begin a compressed stream. */
decompressor *decompressor_new(fl_span start);
void decompressor_free(decompressor *stream);
/* Takes from `input` and appends at most `room` bytes. Streams that follow one another are joined. */
FL_MUST_USE fl_error *decompressor_step(decompressor *stream, fl_span *input, size_t room, fl_buf *out);
/* True between streams: ending anywhere else means that the file is cut short. */
bool decompressor_finished(const decompressor *stream);

struct encoding {
	size_t unit; /* bytes in a code unit: 1, 2 or 4 */
	bool big_endian;
	size_t mark; /* bytes of byte-order mark */
};

struct encoding encoding_detect(fl_span start);
/* Appends the whole characters of UTF-16 or UTF-32 `input` as UTF-8, and returns how many bytes that used. */
size_t encoding_convert(struct encoding encoding, fl_span input, fl_buf *out);
