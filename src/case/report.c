/* The case as plain text and as JSON. */
#include "faultline/report.h"

void fl_report_text(fl_case *c, fl_buf *out)
{
	for (enum fl_kind kind = 0; kind < FL_KIND_COUNT; kind++) {
		FL_AUTO(fl_evidence) *evidence = fl_case_get(c, kind);
		if (!evidence)
			continue;
		fl_buf_printf(out, "%s== %s ==\n", out->size ? "\n" : "", fl_evidence_type_of(kind)->title);
		fl_evidence_type_of(kind)->text(fl_evidence_data(evidence), out);
	}
}

json_t *fl_report_json(fl_case *c)
{
	json_t *all = json_object();
	for (enum fl_kind kind = 0; kind < FL_KIND_COUNT; kind++) {
		FL_AUTO(fl_evidence) *evidence = fl_case_get(c, kind);
		if (evidence)
			json_object_set_new(all, fl_evidence_type_of(kind)->name,
			                    fl_evidence_type_of(kind)->json(fl_evidence_data(evidence)));
	}
	return json_pack("{so}", "evidence", all);
}
