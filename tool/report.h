// `firstnan report`: renders a report for a person or for another tool.
#ifndef FIRSTNAN_TOOL_REPORT_H
#define FIRSTNAN_TOOL_REPORT_H

int report_main(int argc, char **argv);

#endif
