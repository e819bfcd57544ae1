/* The tolerant scanner must accept at least what jansson does, and find as many members or elements. */
#include "faultline/base/json_scan.h"

#include <jansson.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FL_SCOPED(fl_buf) scratch = {0};
	fl_span text = {(const char *)data, size};
	fl_scan scan;
	size_t count = 0;
	fl_scan_open(&scan, text);
	for (struct fl_scan_value key, value; fl_scan_member(&scan, &key, &value) || fl_scan_element(&scan, &value);
	     count++)
		fl_scan_text(&value, &scratch);
	/* jansson takes a NUL for the end of a token, and nests deeper. */
	bool comparable = size && size < FL_SCAN_DEPTH_LIMIT && !memchr(data, 0, size);
	json_t *strict = comparable ? json_loadb(text.data, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
	if (strict && (!fl_scan_complete(&scan) || count != json_array_size(strict) + json_object_size(strict)))
		abort();
	json_decref(strict);
	return 0;
}
