// `firstnan doctor`: whether firstnan works on this machine, or on a given program.
#ifndef FIRSTNAN_TOOL_DOCTOR_DOCTOR_H
#define FIRSTNAN_TOOL_DOCTOR_DOCTOR_H

int doctor_main(int argc, char **argv);

#endif
