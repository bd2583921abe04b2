#include "config/host_memory.h"
#include "config/options.h"
#include "config/path_pattern.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t size_of(const char *text)
{
    struct amount amount;
    assert_null(parse_amount(text, &amount));
    return amount_of(amount, 1000);
}

static void sizes_read_as_people_type_them(void **state)
{
    (void)state;
    assert_int_equal(size_of("0"), 0);
    assert_int_equal(size_of("4096 bytes"), 4096);
    assert_int_equal(size_of("512M"), 512 * MIB);
    assert_int_equal(size_of("512MiB"), 512 * MIB);
    assert_int_equal(size_of(" 1.5 gb\r"), 1536 * MIB);
    assert_int_equal(size_of(".5k"), 512);
    assert_int_equal(size_of("2Ti"), 2048 * GIB);
    assert_int_equal(size_of("25%"), 250);
    assert_int_equal(size_of("12.5 %"), 125);
}

static void bad_sizes_are_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {
        " ",    "M",    "-1",   "1,5G", "1.2.3",     "1e9",
        "0x10", "4 MM", "101%", ".",    "16777216T", "18446744073709551616",
    };
    struct amount amount;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_non_null(parse_amount(bad[i], &amount));

    char endless[6000] = "0.";
    memset(endless + 2, '9', sizeof endless - 3);
    assert_non_null(parse_amount(endless, &amount));
    assert_non_null(parse_amount(endless + 2, &amount));
}

static void switches_and_times_read_as_people_type_them(void **state)
{
    (void)state;
    bool on = false;
    assert_true(!parse_bool("Yes", &on) && on);
    assert_true(!parse_bool(" OFF ", &on) && !on);
    assert_true(!parse_bool("true", &on) && on);
    assert_non_null(parse_bool("maybe", &on));

    uint64_t time = 0;
    assert_true(!parse_duration("250ms", &time) && time == 250000000);
    assert_true(!parse_duration("1.5", &time) && time == 1500000000);
    assert_true(!parse_duration("2 min", &time) && time == 120000000000);
    assert_true(!parse_duration("never", &time) && time == 0);
    assert_non_null(parse_duration("soon", &time));
    assert_non_null(parse_duration("99999999999h", &time));
}

static void block_lists_are_parsed(void **state)
{
    (void)state;
    struct block_list list;
    assert_null(parse_block_list("4M:16, 64 MiB : 2,", &list));
    assert_int_equal(list.length, 2);
    assert_int_equal(list.entries[0].count, 16);
    assert_int_equal(list.entries[1].size.bytes, 64 * MIB);

    static const char *const bad[] = {"4M", "4M:", ":2", "0:2", "4M:1.5", "4M:2x", "1:99999999999"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_non_null(parse_block_list(bad[i], &list));

    char many[4 * (BLOCK_LIST_MAX + 1) + 1] = "";
    for (size_t i = 0; i <= BLOCK_LIST_MAX; i++)
        snprintf(many + 4 * i, 5, "1:1,");
    assert_non_null(parse_block_list(many, &list));
    assert_null(parse_block_list(many + 4, &list));
}

static char warnings[1024];

__attribute__((format(printf, 1, 2))) static void collect(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = strlen(warnings);
    vsnprintf(warnings + length, sizeof warnings - length, format, arguments);
    va_end(arguments);
}

static const struct options *read_one(const char *variable)
{
    static struct options options;
    warnings[0] = '\0';
    options_read(&options, (char *[]){(char *)variable, NULL}, collect);
    return &options;
}

static void good_settings_apply_silently(void **state)
{
    (void)state;
    assert_int_equal(read_one("GPUPOOL_PINNED_MAX_SIZE=1k")->pinned.max_size.bytes, 1024);
    assert_int_equal(read_one("GPUPOOL_VERBOSITY=3")->verbosity, VERBOSITY_DEBUG);
    assert_int_equal(read_one("GPUPOOL_FILL=Zero")->fill, FILL_ZERO);
    assert_true(read_one("GPUPOOL_POOLING=")->pooling);
    assert_string_equal(warnings, "");
    assert_true(read_one("OTHER=1")->device.cache_limit.is_auto);
    assert_true(read_one("GPUPOOL_IDLE_RELEASE= Auto")->idle_release.is_auto);
    assert_false(read_one("GPUPOOL_IDLE_RELEASE=never")->idle_release.is_auto);
    assert_false(read_one("GPUPOOL_DEVICE_CACHE_LIMIT=25%")->device.cache_limit.is_auto);
    assert_string_equal(warnings, "");
}

static void bad_settings_get_one_warning_and_the_default(void **state)
{
    (void)state;
    assert_true(read_one("GPUPOOL_DEVICE_CACHE_LIMIT=200%")->device.cache_limit.is_auto);
    assert_string_equal(warnings,
                        "GPUPOOL_DEVICE_CACHE_LIMIT=\"200%\" is more than 100%; using auto");
    assert_int_equal(read_one("GPUPOOL_DEVICE_PREALLOC=4M:1,x")->device.prealloc.length, 0);
    assert_string_equal(read_one("GPUPOOL_LOG=a%z")->log, "");
    assert_int_equal(read_one("GPUPOOL_FILL=3")->fill, FILL_NONE);
    assert_string_equal(warnings, "GPUPOOL_FILL=\"3\" is not one of none|zero|poison; using none");
}

static void checking_options_are_read(void **state)
{
    (void)state;
    assert_int_equal(read_one("GPUPOOL_STACKS= 256")->stacks, 256);
    assert_int_equal(read_one("GPUPOOL_SUPPRESSIONS=file")->stacks, STACK_DEPTH_USUAL);
    assert_int_equal(read_one("GPUPOOL_GUARD=1M")->guard, MIB);
    assert_int_equal(read_one("GPUPOOL_EXITCODE=255")->exit_code, 255);
    assert_int_equal(read_one("GPUPOOL_REPORT_SIGNAL=usr1")->report_signal, SIGUSR1);
    assert_int_equal(read_one("GPUPOOL_REPORT_SIGNAL=SIGHUP")->report_signal, SIGHUP);
    assert_int_equal(read_one("GPUPOOL_REPORT_SIGNAL=40")->report_signal, 40);
    assert_int_equal(read_one("GPUPOOL_QUARANTINE=off")->quarantine.bytes, 0);
    assert_string_equal(warnings, "");
}

static void bad_checking_options_stay_off(void **state)
{
    (void)state;
    static const char *const bad[] = {
        "GPUPOOL_STACKS=257",         "GPUPOOL_STACKS=-1",          "GPUPOOL_STACKS=4294967297",
        "GPUPOOL_GUARD=1025k",        "GPUPOOL_GUARD=1%",           "GPUPOOL_EXITCODE=256",
        "GPUPOOL_EXITCODE=1.5",       "GPUPOOL_REPORT_SIGNAL=KILL", "GPUPOOL_REPORT_SIGNAL=11",
        "GPUPOOL_REPORT_SIGNAL=1000",
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const struct options *read = read_one(bad[i]);
        assert_false(read->stacks || read->guard || read->exit_code || read->report_signal);
        assert_memory_equal(warnings, bad[i], strcspn(bad[i], "="));
    }
}

static void misspelt_names_get_the_nearest(void **state)
{
    (void)state;
    assert_true(read_one("GPUPOOL_POOL=off")->pooling);
    assert_string_equal(warnings, "GPUPOOL_POOL is not a setting and is ignored; the nearest is "
                                  "GPUPOOL_POOLING (default on)");
    read_one("gpupool_pinned_cache_limit=1");
    assert_non_null(strstr(warnings, "nearest is GPUPOOL_PINNED_CACHE_LIMIT"));
    read_one("GPUPOOL_HELPS");
    assert_non_null(strstr(warnings, "nearest is GPUPOOL_HELP"));
}

static void path_patterns_expand(void **state)
{
    (void)state;
    char host[64] = "";
    char expected[128];
    char path[128];
    gethostname(host, sizeof host - 1);
    clearenv();
    setenv("SLURM_PROCID", "3", 1);
    setenv("PMI_RANK", "../x", 1);
    snprintf(expected, sizeof expected, "%s.%d.3.%%", host, getpid());
    assert_null(path_pattern_expand("%h.%p.%r.%%", path, sizeof path));
    assert_string_equal(path, expected);

    setenv("OMPI_COMM_WORLD_RANK", "12", 1);
    assert_null(path_pattern_expand("a%r", path, 4));
    assert_string_equal(path, "a12");
    assert_non_null(path_pattern_expand("ab%r", path, 4));
    assert_non_null(path_pattern_expand("a%", path, sizeof path));
}

static void the_innermost_launcher_gives_the_rank(void **state)
{
    (void)state;
    static const char *const from_outside[] = {"RANK", "SLURM_PROCID", "PALS_RANKID",
                                               "FLUX_TASK_RANK", "OMPI_COMM_WORLD_RANK"};
    clearenv();
    assert_null(path_pattern_rank());
    for (size_t i = 0; i < sizeof from_outside / sizeof *from_outside; i++) {
        char rank[] = {(char)('1' + i), '\0'};
        setenv(from_outside[i], rank, 1);
        assert_string_equal(path_pattern_rank(), rank);
    }
    setenv("LOCAL_RANK", "0", 1);
    assert_string_equal(path_pattern_rank(), "5");
    setenv("TORCHELASTIC_RUN_ID", "none", 1);
    assert_string_equal(path_pattern_rank(), "1");
}

static void rank_counts_beside_local_rank_in_a_job_of_several(void **state)
{
    (void)state;
    clearenv();
    setenv("SLURM_PROCID", "0", 1);
    setenv("PMIX_RANK", "0", 1);
    setenv("RANK", "3", 1);
    assert_string_equal(path_pattern_rank(), "0");
    setenv("LOCAL_RANK", "1", 1);
    assert_string_equal(path_pattern_rank(), "3");
    setenv("WORLD_SIZE", "1", 1);
    assert_string_equal(path_pattern_rank(), "0");
    setenv("FLUX_TASK_RANK", "2", 1);
    assert_string_equal(path_pattern_rank(), "2");
}

/* The batch script has exported RANK for itself, and a privileged daemon starts each task. */
static void rank_does_not_count_under_a_daemon(void **state)
{
    (void)state;
    enum { NOBODY = 65534 };
    clearenv();
    setenv("RANK", "0", 1);
    setenv("LOCAL_RANK", "0", 1);
    setenv("SLURM_PROCID", "3", 1);
    prctl(PR_SET_DUMPABLE, 0);
    pid_t task = fork();
    if (task == 0)
        _exit(geteuid() == 0 && setuid(NOBODY) != 0 ? 1 : *path_pattern_rank());
    int status = 0;
    assert_int_equal(waitpid(task, &status, 0), task);
    prctl(PR_SET_DUMPABLE, 1);
    assert_int_equal(WEXITSTATUS(status), '3');
}

static void cgroups_limit_host_memory(void **state)
{
    (void)state;
    assert_int_equal(host_memory_size("tests/unit/roots/v2"), 64 * MIB);
    assert_int_equal(host_memory_size("tests/unit/roots/v1"), 32 * MIB);
    assert_int_equal(host_memory_size("tests/unit/roots/none"),
                     sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_read_as_people_type_them),
        cmocka_unit_test(bad_sizes_are_refused),
        cmocka_unit_test(switches_and_times_read_as_people_type_them),
        cmocka_unit_test(block_lists_are_parsed),
        cmocka_unit_test(good_settings_apply_silently),
        cmocka_unit_test(bad_settings_get_one_warning_and_the_default),
        cmocka_unit_test(checking_options_are_read),
        cmocka_unit_test(bad_checking_options_stay_off),
        cmocka_unit_test(misspelt_names_get_the_nearest),
        cmocka_unit_test(path_patterns_expand),
        cmocka_unit_test(the_innermost_launcher_gives_the_rank),
        cmocka_unit_test(rank_counts_beside_local_rank_in_a_job_of_several),
        cmocka_unit_test(rank_does_not_count_under_a_daemon),
        cmocka_unit_test(cgroups_limit_host_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
