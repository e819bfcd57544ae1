/* One line through the envelopes, the line reader and the reader of time stamps. */
#include "faultline/envelope.h"
#include "faultline/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FL_SCOPED(fl_peeler) peeler = {0};
	FL_SCOPED(fl_buf) copy = {0};
	fl_span line = {(const char *)data, size};
	struct fl_envelope envelope;
	struct fl_log_line read;
	fl_envelope_peel(&peeler, line, FL_WRAP_ALL, &envelope);
	if (envelope.payload.size > size || fl_stamp_read(line, &read.stamp) > size)
		abort();
	fl_log_line_read(envelope.payload, &read);
	const fl_span spans[] = {envelope.payload, envelope.header, envelope.writer,
	                         envelope.data,    read.message,    read.request};
	for (size_t i = 0; i < FL_COUNT(spans); i++)
		fl_buf_add(&copy, spans[i]);
	fl_buf_add_instant(&copy, fl_log_instant(&read.stamp, NULL));
	return 0;
}
