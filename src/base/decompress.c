/* gzip, zstd, xz and bzip2 behind one interface. */
#include <bzlib.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "decode.h"

enum step { MORE, ENDED, CORRUPT };

static const uint64_t XZ_MEMORY_LIMIT = (uint64_t)1 << 30;

struct window {
	const char *in;
	size_t in_left;
	char *out;
	size_t out_left;
};

struct decompressor {
	const struct format *format;
	bool open;
	union {
		z_stream gzip;
		ZSTD_DStream *zstd;
		lzma_stream xz;
		bz_stream bzip2;
	};
};

struct format {
	const char *name;
	bool (*open)(decompressor *stream);
	/* Lowers the window's counts by what it took and gave. */
	enum step (*step)(decompressor *stream, struct window *window);
	void (*close)(decompressor *stream);
};

static bool gzip_open(decompressor *stream)
{
	stream->gzip = (z_stream){0};
	return inflateInit2(&stream->gzip, MAX_WBITS + 16) == Z_OK;
}

static enum step gzip_step(decompressor *stream, struct window *window)
{
	z_stream *gzip = &stream->gzip;
	gzip->next_in = (const Bytef *)window->in;
	gzip->avail_in = (uInt)window->in_left;
	gzip->next_out = (Bytef *)window->out;
	gzip->avail_out = (uInt)window->out_left;
	int result = inflate(gzip, Z_NO_FLUSH);
	window->in_left = gzip->avail_in;
	window->out_left = gzip->avail_out;
	return result == Z_STREAM_END ? ENDED : result == Z_OK || result == Z_BUF_ERROR ? MORE : CORRUPT;
}

static void gzip_close(decompressor *stream)
{
	inflateEnd(&stream->gzip);
}

static bool zstd_open(decompressor *stream)
{
	stream->zstd = ZSTD_createDStream();
	return stream->zstd != NULL;
}

static enum step zstd_step(decompressor *stream, struct window *window)
{
	ZSTD_inBuffer in = {window->in, window->in_left, 0};
	ZSTD_outBuffer out = {window->out, window->out_left, 0};
	size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
	window->in_left -= in.pos;
	window->out_left -= out.pos;
	return ZSTD_isError(result) ? CORRUPT : result == 0 ? ENDED : MORE;
}

static void zstd_close(decompressor *stream)
{
	ZSTD_freeDStream(stream->zstd);
}

static bool xz_open(decompressor *stream)
{
	stream->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_stream_decoder(&stream->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum step xz_step(decompressor *stream, struct window *window)
{
	lzma_stream *xz = &stream->xz;
	xz->next_in = (const uint8_t *)window->in;
	xz->avail_in = window->in_left;
	xz->next_out = (uint8_t *)window->out;
	xz->avail_out = window->out_left;
	lzma_ret result = lzma_code(xz, LZMA_RUN);
	window->in_left = xz->avail_in;
	window->out_left = xz->avail_out;
	return result == LZMA_STREAM_END ? ENDED : result == LZMA_OK || result == LZMA_BUF_ERROR ? MORE : CORRUPT;
}

static void xz_close(decompressor *stream)
{
	lzma_end(&stream->xz);
}

static bool bzip2_open(decompressor *stream)
{
	stream->bzip2 = (bz_stream){0};
	return BZ2_bzDecompressInit(&stream->bzip2, 0, 0) == BZ_OK;
}

static enum step bzip2_step(decompressor *stream, struct window *window)
{
	bz_stream *bzip2 = &stream->bzip2;
	bzip2->next_in = (char *)window->in;
	bzip2->avail_in = (unsigned)window->in_left;
	bzip2->next_out = window->out;
	bzip2->avail_out = (unsigned)window->out_left;
	int result = BZ2_bzDecompress(bzip2);
	window->in_left = bzip2->avail_in;
	window->out_left = bzip2->avail_out;
	return result == BZ_STREAM_END ? ENDED : result == BZ_OK ? MORE : CORRUPT;
}

static void bzip2_close(decompressor *stream)
{
	BZ2_bzDecompressEnd(&stream->bzip2);
}

static const struct format *format_of(fl_span start)
{
	static const struct format gzip = {"gzip", gzip_open, gzip_step, gzip_close};
	static const struct format zstd = {"zstd", zstd_open, zstd_step, zstd_close};
	static const struct format xz = {"xz", xz_open, xz_step, xz_close};
	static const struct format bzip2 = {"bzip2", bzip2_open, bzip2_step, bzip2_close};

	if (fl_span_starts(start, "\x1f\x8b"))
		return &gzip;
	if (fl_span_starts(start, "\x28\xb5\x2f\xfd") || fl_span_starts(start, "\x50\x2a\x4d\x18"))
		return &zstd;
	if (fl_span_starts(start, "\3757zXZ"))
		return &xz;
	/* "BZh" could begin a text, so look for the first block's magic, or an empty stream's, as well. */
	fl_span block = fl_span_from(start, 4);
	if (fl_span_starts(start, "BZh") && (fl_span_starts(block, "1AY&SY") || fl_span_starts(block, "\x17rE8P\x90")))
		return &bzip2;
	return NULL;
}

decompressor *decompressor_new(fl_span start)
{
	const struct format *format = format_of(start);
	if (!format)
		return NULL;
	decompressor *stream = FL_NEW(decompressor);
	stream->format = format;
	return stream;
}

void decompressor_free(decompressor *stream)
{
	if (stream && stream->open)
		stream->format->close(stream);
	free(stream);
}

fl_error *decompressor_step(decompressor *stream, fl_span *input, size_t room, fl_buf *out)
{
	if (!stream->open) {
		while (input->size && input->data[0] == '\0') /* padding between streams */
			*input = fl_span_from(*input, 1);
		if (!input->size)
			return NULL;
		if (!stream->format->open(stream))
			return fl_error_new(FL_ESYSTEM, "cannot start the %s decoder", stream->format->name);
		stream->open = true;
	}
	struct window window = {input->data, input->size, fl_buf_reserve(out, room), room};
	enum step step = stream->format->step(stream, &window);
	*input = fl_span_from(*input, input->size - window.in_left);
	fl_buf_resize(out, out->size + room - window.out_left);
	if (step == CORRUPT)
		return fl_error_new(FL_EINPUT, "the %s data is corrupt; fetch the file again", stream->format->name);
	if (step == ENDED) {
		stream->format->close(stream);
		stream->open = false;
	}
	return NULL;
}

bool decompressor_finished(const decompressor *stream)
{
	return !stream->open;
}
