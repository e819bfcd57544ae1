/* One function a wrapper. Each takes its wrapper off out->payload and returns true, or changes nothing. */
#pragma once

#include "faultline/base/bytes.h"
#include "faultline/envelope.h"

/* `scratch` is empty, and is for a payload that must be rewritten. */
bool fl_peel_docker(struct fl_envelope *out, fl_buf *scratch);
bool fl_peel_journal(struct fl_envelope *out, fl_buf *scratch);
bool fl_peel_syslog(struct fl_envelope *out, fl_buf *scratch);

/* Makes `name` part of the stream's identity. */
static inline void fl_envelope_join_stream(struct fl_envelope *out, fl_span name)
{
	out->stream = fl_hash(name, out->stream) | 1;
}
