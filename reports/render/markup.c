#include "reports/render/markup.h"

#include <string.h>

void markup_add_text(Text *text, const char *lines) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    while (*lines) {
        size_t plain = strcspn(lines, special);
        text_add_bytes(text, lines, plain);
        lines += plain;
        if (*lines) {
            text_add(text, entities[strchr(special, *lines++) - special]);
        }
    }
}
