// Fills in the page. What the report holds goes in as data alone, which the script shows as text.
#include "reports/render/render.h"

#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "reports/explain/phrases.h"
#include "reports/render/html/data.h"
#include "reports/render/outline.h"

extern const unsigned char html_page[]; // page.html, as `embed` completed it

// Copies the page up to `marker`, and returns what follows the marker.
static const char *copy_until(Text *html, const char *page, const char *marker) {
    const char *found = strstr(page, marker);
    text_add_bytes(html, page, (size_t)(found - page));
    return found + strlen(marker);
}

static void add_and_free(Text *html, void (*add)(Text *, const char *), char *text) {
    html->failed |= !text;
    add(html, text ? text : "");
    free(text);
}

static char *title_of(const Report *report) {
    Text title = {0};
    text_printf(&title, "firstnan: %s", verdict_name(report_verdict(report)));
    const Finding *first_bad = report_first_bad(report);
    if (first_bad) {
        text_printf(&title, ", %s in ", value_word(first_bad->value));
        terminal_escape(&title, operator_words(report, first_bad->operator_index).text);
    }
    return text_finish(&title);
}

// Only a '<' can end a script element or change how it is parsed, and JSON has one only in a
// string.
static void add_script_data(Text *html, const char *json) {
    for (const char *angle; (angle = strchr(json, '<')); json = angle + 1) {
        text_add_bytes(html, json, (size_t)(angle - json));
        text_add(html, "\\u003c");
    }
    text_add(html, json);
}

char *render_html(const Report *report, const RenderOptions *options) {
    RenderOptions plain = {.folder = options->folder, .columns = 100};
    Text html = {0};
    const char *rest = copy_until(&html, (const char *)html_page, "{{title}}");
    add_and_free(&html, markup_add_text, title_of(report));
    rest = copy_until(&html, rest, "{{summary}}");
    add_and_free(&html, markup_add_text, render_summary(report, &plain));
    rest = copy_until(&html, rest, "{{data}}");
    add_and_free(&html, add_script_data, page_data(report, &plain));
    text_add(&html, rest);
    return text_finish(&html);
}
