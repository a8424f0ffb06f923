// `firstnan gate`: passes or fails a report, for CI.
#ifndef FIRSTNAN_TOOL_GATE_H
#define FIRSTNAN_TOOL_GATE_H

int gate_main(int argc, char **argv);

#endif
