/* Another machine's snapshot. */
#include "faultline/env.h"

#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FL_AUTO_FREE char *path = fuzz_file("input", data, size);
	FL_AUTO(fl_environment) *environment = FL_NEW(fl_environment);
	FL_PUSH(environment->facts, (struct fl_fact){.kind = FL_FACT_VARIABLE, .name = "A", .here = "1"});
	fl_error_free(fl_environment_compare(environment, NULL, path));
	return 0;
}
