// Has CUPTI's activity records fed to the ledger. Both functions give NULL, or why they failed.
#ifndef FIRSTNAN_INJECT_AUDIT_CUPTI_H
#define FIRSTNAN_INJECT_AUDIT_CUPTI_H

const char *cupti_attach(void);

// Asks for all that it has held back. It does not wait for the device.
const char *cupti_flush(void);

#endif
