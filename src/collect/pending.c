/* Stand-ins, so that the program links until the trace scanner and the importers exist. */
#include "faultline/spectrum.h"
#include "faultline/trace.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK fl_error *fl_spectrum_import_test(fl_spectrum *s, fl_task *t, fl_project *p, const char *a, const char *b)
{
	return NULL;
}
WEAK fl_trace_scanner *fl_trace_scanner_new(fl_task *t, fl_project *p, const char *const *a)
{
	return fl_alloc(1, 1);
}
WEAK void fl_trace_scanner_free(fl_trace_scanner *s)
{
	free(s);
}
WEAK fl_error *fl_trace_scan_text(fl_trace_scanner *s, const struct fl_trace_origin *o, fl_span t)
{
	return NULL;
}
WEAK fl_traces *fl_trace_scanner_finish(fl_trace_scanner *s)
{
	return FL_NEW(fl_traces);
}
WEAK void fl_traces_free(fl_traces *t)
{
	free(t);
}
