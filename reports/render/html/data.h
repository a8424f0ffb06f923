// What the page's script shows, as JSON. model.js reads it; it is no interface.
#ifndef FIRSTNAN_REPORTS_RENDER_HTML_DATA_H
#define FIRSTNAN_REPORTS_RENDER_HTML_DATA_H

#include "reports/json/stream.h"
#include "reports/render/outline.h"

// The text, to be freed, or NULL if memory runs out.
char *page_data(const Report *report, const RenderOptions *options);

// Adds the keys `operators` and `texts`.
void page_add_operators(JsonStream *json, const Outline *outline);

// Adds a string as a terminal would show it, and empties `text`.
void page_add_text(JsonStream *json, const char *key, Text *text);

#endif
