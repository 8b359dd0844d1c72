// nanobind ships as source, which each extension compiles for itself.
#include <nb_combined.cpp>
