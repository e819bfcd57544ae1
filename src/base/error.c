/* Errors as values. */
#include "faultline/base/error.h"

#include <errno.h>

#include "faultline/base/text.h"

static fl_error *make(enum fl_error_code code, const char *cause, const char *format, va_list arguments)
{
	fl_buf message = {0};
	fl_buf_vprintf(&message, format, arguments);
	if (cause)
		fl_buf_printf(&message, ": %s", cause);
	fl_error *error = FL_NEW(fl_error);
	*error = (fl_error){code, fl_buf_take(&message)};
	return error;
}

fl_error *fl_error_new(enum fl_error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fl_error *error = make(code, NULL, format, arguments);
	va_end(arguments);
	return error;
}

fl_error *fl_error_errno(const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list arguments;
	va_start(arguments, format);
	fl_error *error = make(FL_ESYSTEM, cause, format, arguments);
	va_end(arguments);
	return error;
}

fl_error *fl_error_wrap(fl_error *error, const char *format, ...)
{
	if (!error || error->code == FL_ECANCELLED)
		return error;
	va_list arguments;
	va_start(arguments, format);
	fl_error *wrapped = make(error->code, error->message, format, arguments);
	va_end(arguments);
	fl_error_free(error);
	return wrapped;
}

void fl_error_free(fl_error *error)
{
	if (error)
		free(error->message);
	free(error);
}
