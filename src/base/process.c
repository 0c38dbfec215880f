/* Signals, the clock and processor features. */
#include "base/process.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

/* Global, because a signal handler has no other way in. */
static atomic_int stop_requested; /* the signal */

static void
request_stop(int signal_number)
{
    atomic_store(&stop_requested, signal_number);
}

void
process_catch_signals(void)
{
    struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESETHAND};
    struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    /* The server's death comes once for each of its threads, and must not count as insisting. */
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = request_stop}, NULL);
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
}

bool
process_stop_requested(void)
{
    return atomic_load_explicit(&stop_requested, memory_order_relaxed);
}

bool
process_forgive_interrupt(void)
{
    if (!atomic_compare_exchange_strong(&stop_requested, &(int){SIGINT}, 0))
        return false;
    process_catch_signals();
    return true;
}

Status
process_check_stop(Error *err)
{
    return process_stop_requested() ? error_set(err, ERR_CANCELLED, "interrupted") : OK;
}

int64_t
process_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int
process_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

SimdLevel
process_simd_level(void)
{
#ifdef __x86_64__
    const char *portable = getenv("SAMOVAR_PORTABLE");
    if (portable && portable[0] == '1')
        return SIMD_NONE;
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return SIMD_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("pclmul"))
        return SIMD_AVX2;
#endif
    return SIMD_NONE;
}

void
process_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

Status
process_sleep_ms(int64_t duration_ms, Error *err)
{
    enum { MILLISECOND_NS = 1000000, STOP_CHECK_NS = 100 * MILLISECOND_NS };
    int64_t end_ns = process_clock_ns() + duration_ms * MILLISECOND_NS;
    for (int64_t left_ns; (left_ns = end_ns - process_clock_ns()) > 0 && !process_stop_requested();)
        nanosleep(&(struct timespec){.tv_nsec = MIN(left_ns, STOP_CHECK_NS)}, NULL);
    return process_check_stop(err);
}
