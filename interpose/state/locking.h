/*
 * What a function expects of the one lock, in state.h. Each function returns with the lock as it
 * came in, except for those in state.h that are named for taking or dropping it. `make check-locks`
 * has Clang prove that, along with these annotations. Other compilers ignore them.
 */
#pragma once

#ifdef __clang__
#define THREAD_SAFETY(...) __attribute__((__VA_ARGS__))
#else
#define THREAD_SAFETY(...)
#endif

/* Both capabilities exist only for the analysis. Whoever takes the lock gets both. */
typedef int THREAD_SAFETY(capability("mutex")) capability;
extern capability the_lock, the_right_to_drop_it;

/* The lock is held throughout, so the caller's pointers to records stay good. */
#define NEEDS_LOCK THREAD_SAFETY(requires_capability(the_lock))

/* The lock may be dropped meanwhile. Afterwards, find a record again by its address or ID. */
#define MAY_DROP_LOCK THREAD_SAFETY(requires_capability(the_lock, the_right_to_drop_it))

/* The function takes the lock itself. */
#define WITHOUT_LOCK THREAD_SAFETY(requires_capability(!the_lock, !the_right_to_drop_it))

/* For a variable or a field. */
#define GUARDED THREAD_SAFETY(guarded_by(the_lock))

#define LOCKS WITHOUT_LOCK THREAD_SAFETY(acquire_capability(the_lock, the_right_to_drop_it))
#define UNLOCKS THREAD_SAFETY(release_capability(the_lock, the_right_to_drop_it))
#define LOCKS_IF_TRUE                                                                     \
    WITHOUT_LOCK THREAD_SAFETY(try_acquire_capability(1, the_lock, the_right_to_drop_it)) \
        __attribute__((warn_unused_result))

/* For the body of a function that the analysis cannot follow. */
#define UNANALYSED THREAD_SAFETY(no_thread_safety_analysis)
