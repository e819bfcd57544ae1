/* For targets that read saved evidence of a kind that needs no project. */
#pragma once

#include "faultline/case.h"

static inline void show_saved(const struct fl_evidence_type *type, const json_t *saved)
{
	void *data = NULL;
	FL_AUTO(fl_error) *error = type->load(&data, NULL, NULL, saved);
	FL_SCOPED(fl_buf) text = {0};
	FL_SCOPED(fl_clues) clues = {0};
	if (error)
		return;
	type->headline(data, &text);
	type->text(data, &text);
	type->clues(data, &clues);
	json_decref(type->json(data));
	json_decref(type->save(data));
	type->free(data);
}
