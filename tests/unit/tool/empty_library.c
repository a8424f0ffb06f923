// Stands in for libfirstnan.so, or for a user's own preload, where only its loading matters.
const int empty_library = 0;
