// `firstnan merge`: joins the reports of a job's ranks into one.
#ifndef FIRSTNAN_TOOL_MERGE_H
#define FIRSTNAN_TOOL_MERGE_H

int merge_main(int argc, char **argv);

#endif
