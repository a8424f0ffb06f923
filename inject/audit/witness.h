// Has CUPTI's activity records fed to the ledger. Both functions give NULL, or why they failed.
#ifndef FIRSTNAN_INJECT_AUDIT_WITNESS_H
#define FIRSTNAN_INJECT_AUDIT_WITNESS_H

const char *witness_attach(void);

// Asks for all that it has held back. It does not wait for the device.
const char *witness_flush(void);

#endif
