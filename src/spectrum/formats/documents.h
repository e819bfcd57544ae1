/* Reading the JSON and XML that artefacts come in. */
#pragma once

#include "../import.h"

/* Hands over each JSON document of the file; tools may print several in a row. */
FL_MUST_USE fl_error *read_json_documents(importer *im, fl_reader *reader,
                                          fl_error *(*take)(importer *im, json_t *document));
/* True if `start` begins a JSON object. */
bool starts_json_object(fl_span start);
/* A number as a line number; 0, which is never recorded, if it is none. */
uint32_t line_number(int64_t number);

/* `attributes` alternate names and values. Any function may be NULL. */
struct xml_handlers {
	void (*open)(void *user, const char *element, const char **attributes);
	void (*close)(void *user, const char *element);
	void (*text)(void *user, fl_span text);
};

/* Nothing outside the file is read, and a file that declares an entity is refused. */
FL_MUST_USE fl_error *read_xml(importer *im, fl_reader *reader, const struct xml_handlers *handlers, void *user);
/* The name of the first element; empty if `start` does not begin an XML document. */
fl_span xml_root(fl_span start);
/* "" if it is absent. */
const char *xml_attribute(const char **attributes, const char *name);
/* 0 if it is absent or not a number. */
int64_t xml_number(const char **attributes, const char *name);
