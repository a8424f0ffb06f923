// Feeds CUPTI's activity records to the ledger. Both functions return NULL, or the reason why they
// failed.
#ifndef FIRSTNAN_INJECT_AUDIT_CUPTI_H
#define FIRSTNAN_INJECT_AUDIT_CUPTI_H

const char *cupti_attach(void);

// Asks CUPTI for all the records that it has held back. It does not wait for the device.
const char *cupti_flush(void);

#endif
