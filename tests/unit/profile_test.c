#include "report/analysis/profile_reader.h"
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/samples.h"
#include "report/symbols/names.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static void names_are_shortened(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"main", "main"},
        {"image::Plane<float>::Plane(unsigned long)", "image::Plane<float>::Plane(unsigned long)"},
        {"std::pair<int, int> a::f<std::vector<int, std::allocator<int> > >(int) const",
         "a::f<...>(int) const"},
        {"void thrust::THRUST_300001_SM_900_NS::fill<int>(int)", "thrust::fill<int>(int)"},
        {"a::THRUST_LIMIT::get()", "a::THRUST_LIMIT::get()"},
        {"f(unsigned long, unsigned long, unsigned long, double)", "f(...)"},
        {"bool operator< <std::vector<int, std::allocator<int> > >(A, A)", "operator< <...>(A, A)"},
        {"A<int>::operator->() const", "A<int>::operator->() const"},
        {"A::operator unsigned long() const", "A::operator unsigned long() const"},
        {"operator new(unsigned long)", "operator new(unsigned long)"},
        {"void (anonymous namespace)::g<((1)>(2)), a_rather_long_name>()",
         "(anonymous namespace)::g<...>()"},
        {"a::(anonymous namespace)::h(int, int)::{lambda()#1}::operator()() const",
         "a::(anonymous namespace)::h(int, int)::{lambda()#1}::operator()() const"},
        {"cut<std::vector<int, std::allocator<int", "cut<std::vector<int, std::allocator<int"},
        {"-[objc method]", "-[objc method]"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char *name = strdup(names[i][0]);
        name_shorten(name);
        assert_string_equal(name, names[i][1]);
        free(name);
    }
}

static void any_name_only_gets_shorter(void **state)
{
    (void)state;
    static const char *const parts[] = {"<",  ">",         "(",   ")",  " ",          "operator",
                                        "->", "::THRUST_", "_NS", "::", "a_long_word"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[200] = "";
        char *end = text;
        for (int count = rand_r(&seed) % 16; count > 0; count--)
            end = stpcpy(end, parts[(size_t)rand_r(&seed) % (sizeof parts / sizeof *parts)]);
        char *name = strdup(text);
        name_shorten(name);
        assert_true(strlen(name) <= strlen(text));
        free(name);
    }
}

enum { SLOTS = 40 };

/* The plain way to find the peak: copy everything whenever the total rises above it. */
static struct model {
    size_t live[ALL_KIND_COUNT], at_peak[ALL_KIND_COUNT];
    size_t total, peak;
} models[SPACE_COUNT];

static void count(const struct block_info *block, size_t change)
{
    if (block->parent) /* whose bytes include it */
        return;
    struct model *model = &models[space_of(block->memory)];
    model->live[block->memory.kind] += change;
    model->total += change;
    if (model->total > model->peak) {
        model->peak = model->total;
        memcpy(model->at_peak, model->live, sizeof model->live);
    }
}

static struct profile read_own_record(void)
{
    const struct record *own = profile_so_far();
    struct profile profile;
    assert_null(profile_read(memcpy(malloc(own->length), own, own->length), &profile));
    own_record_unshare();
    return profile;
}

static void compare_with_models(void)
{
    struct profile profile = read_own_record();
    for (const struct sample *at = profile.samples; at < profile.samples + profile.count; at++) {
        if (sample_is_copy(at))
            continue;
        const struct model *model = &models[space_of(at->memory)];
        assert_int_equal(at->values[PEAK_BYTES], model->at_peak[at->memory.kind]);
        assert_int_equal(at->values[LEFT_BYTES], model->live[at->memory.kind]);
        assert_int_equal(profile.spaces[space_of(at->memory)]->peak_bytes, model->peak);
    }
    profile_discard(&profile);
}

static void each_share_of_a_peak_is_exact(void **state)
{
    (void)state;
    struct block_info blocks[SLOTS] = {0};
    unsigned seed = 2;
    profile_is_recorded = true;
    for (uint64_t serial = 1; serial <= 20000; serial++) {
        struct block_info *block = &blocks[rand_r(&seed) % SLOTS];
        if (block->serial) {
            profile_note(&(struct event){.type = FREED, .block = *block});
            count(block, -block->size);
            block->serial = 0;
        } else {
            enum memory_kind kind = (enum memory_kind)(rand_r(&seed) % ALL_KIND_COUNT);
            *block = (struct block_info){.serial = serial,
                                         .parent = serial % 5 == 0,
                                         .birth = profile_clock(),
                                         .size = 1 + (size_t)rand_r(&seed) % serial,
                                         .memory = memory_of(kind, rand_r(&seed) % 2)};
            profile_note(&(struct event){.type = ALLOCATED_BY_DRIVER, .block = *block});
            count(block, block->size);
        }
        if (serial % 97 == 0)
            compare_with_models();
    }
}

static void a_copy_is_in_no_memory(void **state)
{
    (void)state;
    profile_note_copy(NULL, COPY_DOWNLOAD, 100, 7);
    profile_note_copy(NULL, COPY_DOWNLOAD, 20, 1);
    assert_true(profile_has_begun());
    struct profile profile = read_own_record();
    assert_int_equal(profile.count, 1);
    const uint64_t expected[MEASURE_COUNT] = {[COPIES] = 2, [COPIED_BYTES] = 120, [COPY_TIME] = 8};
    assert_memory_equal(profile.samples[0].values, expected, sizeof expected);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        assert_null(profile.spaces[i]);
    profile_discard(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_shortened),
        cmocka_unit_test(any_name_only_gets_shorter),
        cmocka_unit_test(a_copy_is_in_no_memory), /* before anything is allocated */
        cmocka_unit_test(each_share_of_a_peak_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
