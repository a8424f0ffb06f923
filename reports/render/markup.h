// Quoting for XML and HTML.
#ifndef FIRSTNAN_REPORTS_RENDER_MARKUP_H
#define FIRSTNAN_REPORTS_RENDER_MARKUP_H

#include "base/text.h"

// For content or an attribute in double quotes. `lines` must come from an outline, which lets in
// no character that XML forbids.
void markup_add_text(Text *text, const char *lines);

#endif
