/* Any bytes, through every envelope and dialect, to the answers; what is saved must load again. And as a saved form. */
#include "faultline/trace.h"
#include "faultline/case.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void answer(const fl_traces *traces)
{
	FL_SCOPED(fl_buf) text = {0};
	FL_SCOPED(fl_clues) clues = {0};
	fl_traces_evidence.text(traces, &text);
	fl_traces_evidence.headline(traces, &text);
	fl_traces_evidence.clues(traces, &clues);
}

static void load_as_saved(const uint8_t *data, size_t size)
{
	json_auto_t *saved = json_loadb((const char *)data, size, 0, NULL);
	FL_AUTO(fl_traces) *traces = NULL;
	FL_AUTO(fl_error) *error = fl_traces_load(&traces, saved);
	if (error)
		return;
	answer(traces);
	json_decref(fl_traces_evidence.json(traces));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	load_as_saved(data, size);
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(NULL, NULL, NULL);
	fl_error_free(fl_trace_scan_text(scanner, NULL, (fl_span){(const char *)data, size}));
	FL_AUTO(fl_traces) *traces = fl_trace_scanner_finish(scanner);
	answer(traces);

	json_auto_t *saved = fl_traces_save(traces);
	FL_AUTO(fl_traces) *loaded = NULL;
	if (fl_traces_load(&loaded, saved))
		abort();
	json_auto_t *before = fl_traces_evidence.json(traces);
	json_auto_t *after = fl_traces_evidence.json(loaded);
	if (json_array_size(json_object_get(before, "traces")) != json_array_size(json_object_get(after, "traces")))
		abort();
	return 0;
}
