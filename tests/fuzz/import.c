/* Every format of coverage and results, beside companions that let matching and the matrix reader run; and the saved
 * form. */
#include "faultline/spectrum.h"
#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char results[] = "ok 1 - input\nnot ok 2 - ring.wrap\n", columns[] = "a.B#1\na$B#m():2\n";
	FL_AUTO_FREE char *input = fuzz_file("input", data, size);
	FL_AUTO_FREE char *tap = fuzz_file("results.tap", results, strlen(results));
	free(fuzz_file("spectra", columns, strlen(columns)));
	FL_AUTO(fl_project) *project = NULL;
	FL_AUTO(fl_spectrum) *imported = NULL;
	FL_AUTO(fl_spectrum) *loaded = NULL;
	if (fl_project_open(&project, fuzz_scratch.path))
		abort();
	fl_error_free(fl_spectrum_import(&imported, NULL, project, FL_ARGV(input), FL_ARGV(tap)));
	json_auto_t *saved = imported ? fl_spectrum_save(imported) : json_loadb((const char *)data, size, 0, NULL);
	fl_error_free(fl_spectrum_load(&loaded, saved));
	return 0;
}
