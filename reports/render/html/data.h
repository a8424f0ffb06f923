// The data that the page's script shows, as JSON. Only model.js reads it, so its form may change.
#ifndef FIRSTNAN_REPORTS_RENDER_HTML_DATA_H
#define FIRSTNAN_REPORTS_RENDER_HTML_DATA_H

#include "reports/json/stream.h"
#include "reports/render/outline.h"

// Returns the JSON, to be freed, or NULL when it runs out of memory.
char *page_data(const Report *report, const RenderOptions *options);

// Adds the keys `operators` and `texts`.
void page_add_operators(JsonStream *json, const Outline *outline);

// Adds a string as a terminal would show it, and empties `text`.
void page_add_text(JsonStream *json, const char *key, Text *text);

#endif
