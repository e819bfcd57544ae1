/* The usual names of fields. */
#include "line.h"

/* Each name stands between blanks. */
static const struct {
	struct key key;
	const char *names;
} usual[] = {
	{{ROLE_TIME, 0, 0}, " timestamp timeunixnano realtimetimestamp "},
	{{ROLE_TIME, 1, 0},
     " time ts t datetime asctime eventtime logtime timemillis timelocal timeiso8601 instant timegenerated timecreated"
     " dateandtime timestamputc timeutc timestampms timems epochsecond "},
	{{ROLE_TIME, 2, 0},
     " created createdat loggedat occurredat starttime startutc epoch unixtime msec when observedtimeunixnano"
     " observedtimestamp requesttime "},
	{{ROLE_DATE, 3, 0}, " date day logdate "},
	{{ROLE_NANOSECONDS, 0, 0}, " nanos nanoofsecond "},
	{{ROLE_LEVEL, 0, SCALE_WORDS_ONLY}, " levelname severitytext leveldisplayname "},
	{{ROLE_LEVEL, 1, SCALE_GUESS}, " level lvl loglevel severity errorseverity "},
	{{ROLE_LEVEL, 2, SCALE_OTEL}, " severitynumber "},
	{{ROLE_LEVEL, 2, SCALE_PYTHON}, " levelno "},
	{{ROLE_LEVEL, 3, SCALE_GUESS}, " priority syslogseverity "},
	{{ROLE_LEVEL, 4, SCALE_WORDS_ONLY}, " l s sev at type entrytype "},
	{{ROLE_MESSAGE, 0, 0}, " msg message shortmessage m renderedmessage "},
	{{ROLE_MESSAGE, 1, 0}, " mt messagetemplate body textpayload event logmessage "},
	{{ROLE_MESSAGE, 2, 0}, " text log line content description details "},
	{{ROLE_REQUEST, 0, 0}, " requestid reqid xrequestid rid httprequestid httpxrequestid awsrequestid "},
	{{ROLE_REQUEST, 1, 0}, " correlationid xcorrelationid corrid correlation cid "},
	{{ROLE_REQUEST, 2, 0},
     " traceid traceparent ddtraceid xb3traceid xamzntraceid oteltraceid tr logginggoogleapiscomtrace "},
	{{ROLE_REQUEST, 3, 0}, " req request trace transactionid txid txnid operationid "},
	{{ROLE_STATUS, 0, 0},
     " status statuscode httpstatus httpstatuscode scstatus responsecode responsestatus downstreamstatus"
     " httpresponsestatuscode elbstatuscode "},
	{{ROLE_GROUP, 0, 0}, " record fields jsonpayload attributes httprequest res response http "},
	{{ROLE_VALUE, 0, 0}, " id name stringvalue seconds "},
};

struct key fl_log_key(fl_span name)
{
	char plain[40] = " ";
	size_t size = 1;
	for (size_t i = 0; i < name.size; i++) {
		if (size == sizeof(plain) - 2)
			return (struct key){0};
		if (fl_is_alnum(name.data[i]))
			plain[size++] = (char)(name.data[i] | 0x20);
	}
	plain[size] = ' ';
	for (size_t i = 0; size > 1 && i < FL_COUNT(usual); i++) {
		if (strstr(usual[i].names, plain))
			return usual[i].key;
	}
	/* ctx.request_id, upstream_trace_id */
	fl_span spelled = {plain, size};
	if (fl_span_ends(spelled, "requestid") || fl_span_ends(spelled, "traceid") ||
	    fl_span_ends(spelled, "correlationid"))
		return (struct key){ROLE_REQUEST, 4, 0};
	return (struct key){0};
}
