// AddressSanitizer refuses to start behind a preload, lest that replace malloc. This one does not.
// The program's own defaults, and ASAN_OPTIONS, still come first.
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
