/* C++ names, cut down for people. */
#pragma once

/*
 * Shortens the name in place. Takes out the return type, long template arguments and parameter
 * lists, and the namespace that holds Thrust's version. What stays starts with the function's own
 * namespace.
 */
void name_shorten(char *name);
