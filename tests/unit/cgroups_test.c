/* What the host and its cgroups have available, from made-up files. */
#include "config/cgroups.h"
#include "config/host_memory.h"
#include "tests/support/units.h"
#include "tests/unit/unit.h"

static void a_cgroups_page_cache_counts_as_available(void **state)
{
    (void)state;
    assert_int_equal(host_memory_available("tests/unit/roots/v2"), 10 * MIB);
}

static void the_host_can_have_less_than_the_cgroup(void **state)
{
    (void)state;
    assert_int_equal(host_memory_available("tests/unit/roots/v1"), 20 * MIB);
}

static void without_the_kernels_files_nothing_is_known(void **state)
{
    (void)state;
    assert_int_equal(host_memory_available("tests/unit/roots/none"), SIZE_MAX);
    assert_int_equal(cgroups_cpu_quota("tests/unit/roots/none"), NO_FIGURE);
}

static void an_ancestors_cpu_quota_counts_in_whole_cores(void **state)
{
    (void)state;
    assert_int_equal(cgroups_cpu_quota("tests/unit/roots/v1"), 3);
    assert_int_equal(cgroups_cpu_quota("tests/unit/roots/v2"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cgroups_page_cache_counts_as_available),
        cmocka_unit_test(the_host_can_have_less_than_the_cgroup),
        cmocka_unit_test(without_the_kernels_files_nothing_is_known),
        cmocka_unit_test(an_ancestors_cpu_quota_counts_in_whole_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
