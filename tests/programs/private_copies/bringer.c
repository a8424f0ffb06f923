// A plug-in that only brings a helper and a copy of library.c, by naming a function of each.
void plugin_print(void);
int curandCreateGenerator(void **generator, int type);

void *const brought[] = {plugin_print, curandCreateGenerator};
