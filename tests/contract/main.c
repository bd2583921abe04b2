#include "tests/contract/contract.h"

#include <stdio.h>
#include <string.h>

enum { CASE_LIMIT = 256 };

static struct {
    const char *name;
    void (*run)(void);
} cases[CASE_LIMIT];
static int case_count;

CUcontext primary;
char **arguments;

void case_register(const char *name, void (*run)(void))
{
    CHECK(case_count < CASE_LIMIT);
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        for (int i = 0; i < case_count; i++)
            puts(cases[i].name);
        return 0;
    }
    arguments = argv;
    CHECK(gpu_load());
    primary = gpu_use(0);
    if (strcmp(argv[1], "--import") == 0)
        return importer_main();
    for (int i = 0; i < case_count; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            return 0;
        }
    }
    fprintf(stderr, "There is no case %s. With no argument, the cases are listed.\n", argv[1]);
    return 2;
}
