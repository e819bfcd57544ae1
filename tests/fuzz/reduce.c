/* Any bytes as an input to reduce, and as a failing command's output. */
#include "faultline/reduce.h"

#define SIZE_LIMIT 400

/* The failure needs the input's middle byte, and is erratic enough that every pass has something to try. */
static fl_error *erratic_test(void *user, fl_span candidate, FL_UNUSED size_t worker, bool *fails)
{
	const fl_span *input = user;
	if (candidate.size >= input->size)
		abort();
	*fails = memchr(candidate.data, input->data[input->size / 2], candidate.size) && fl_hash(candidate, 0) % 8 == 0;
	return NULL;
}

static bool is_subsequence(fl_span part, fl_span whole)
{
	size_t found = 0;
	for (size_t i = 0; i < whole.size && found < part.size; i++)
		found += whole.data[i] == part.data[found];
	return found == part.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fl_span input = {(const char *)data, FL_MIN(size, SIZE_LIMIT)};
	FL_SCOPED(fl_buf) text = {0};
	fl_buf_add(&text, input);
	FL_AUTO(fl_error) *error =
		fl_reduce_input(NULL, &text, 1, &(struct fl_input_test){.fails = erratic_test, .user = &input});
	if (error || !is_subsequence(fl_buf_span(&text), input))
		abort();

	FL_SCOPED(fl_outcome) outcome = {.status = 1};
	FL_SCOPED(fl_signature) signature = {0};
	struct fl_signature_rules rules = {.input = "in.c", .any_numbers = size % 2};
	fl_buf_add(&outcome.errors, (fl_span){(const char *)data, size});
	fl_signature_pin(&outcome, rules, &signature);
	if (!fl_signature_matches(&signature, rules, &outcome))
		abort();
	return 0;
}
