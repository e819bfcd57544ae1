/*
 * Reading any text as people save it. Compression (gzip, zstd, xz, bzip2) and encoding (a BOM, UTF-16 with or without
 * one, UTF-32) are recognised by content and undone. Other bytes pass unchanged, so the text may not be valid UTF-8.
 */
#pragma once

#include "faultline/base/task.h"
#include "faultline/base/text.h"

/* The longest line that fl_reader_next returns. */
#define FL_LINE_LIMIT ((size_t)64 << 20)

typedef struct fl_reader fl_reader;

/* Opens a file, a pipe, or "-" for standard input. Nothing is read yet. Cancelling `task` ends a wait for input. */
FL_MUST_USE fl_error *fl_reader_open(fl_reader **out, fl_task *task, const char *path);
void fl_reader_free(fl_reader *reader);
FL_DEFINE_AUTO(fl_reader)

/* The next line, without its LF, CRLF or (in a text with no LF) CR. Valid until the next call. False at the end. */
bool fl_reader_next(fl_reader *reader, fl_span *line);
/* The next run of whole lines, about 256 kB or what a pipe has, with their line ends. A CR-only text gets LFs. */
bool fl_reader_next_block(fl_reader *reader, fl_span *block);
/* The same for JSON and XML, which tools write as one line: a run may also end with a comma or a ">". */
bool fl_reader_next_piece(fl_reader *reader, fl_span *piece);
/* The first few kB of what is unread, without consuming them. */
fl_span fl_reader_peek(fl_reader *reader);
/* Why reading ended early, if it did: a failed read, a corrupt stream, a line past the limit, a cancel. */
FL_MUST_USE fl_error *fl_reader_take_error(fl_reader *reader);
/* True once a compressed stream has ended too soon. What it held was returned, and the task got a note. */
bool fl_reader_truncated(const fl_reader *reader);
/* True if the text is a regular file's own bytes from *offset on (3 after a UTF-8 BOM), so that pread can be used. */
bool fl_reader_is_plain(fl_reader *reader, size_t *offset);
/* The path, or "(standard input)". */
const char *fl_reader_name(const fl_reader *reader);
/* The number, from 1, of the line that fl_reader_next returned last. */
size_t fl_reader_line(const fl_reader *reader);

/* Appends a whole text, decoded as above, with its line ends. More than `limit` bytes is FL_ELIMIT. */
FL_MUST_USE fl_error *fl_text_read(fl_task *task, const char *path, size_t limit, fl_buf *out);
/* True if the start of a decoded text looks like binary data. A stray NUL in a log does not. */
bool fl_looks_binary(fl_span start);
