/* Phases that each lose time in one known way. It runs those named, and prints each one's seconds.
 *
 *   cc -O2 -fopenmp examples/losses.c -o losses
 *   ./losses MILLIONS_OF_STEPS even serial skewed locked repeated faults */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PHASE __attribute__((noinline)) static void

static long steps;
static volatile uint64_t sink;

/* Each step needs the one before and no memory, so every step costs the same on any core. */
__attribute__((always_inline)) static inline void churn(long count) {
    uint64_t x = count;
    while (count-- > 0)
        x = (x ^ (x >> 29)) * 0x9E3779B97F4A7C15u;
    sink = x;
}

PHASE even(void) {
#pragma omp parallel
    churn(steps / omp_get_num_threads());
}

PHASE serial(void) { churn(steps / 4); }

/* The shares are 1, 3, 5 and so on, as in a triangular loop. */
PHASE skewed(void) {
#pragma omp parallel
    churn(steps * (2 * omp_get_thread_num() + 1) / omp_get_num_threads() / omp_get_num_threads());
}

/* The work outside the lock lets the threads take turns. */
PHASE locked(void) {
#pragma omp parallel for
    for (int turn = 0; turn < 240; turn++) {
#pragma omp critical
        churn(steps / 480);
        churn(steps / 4800);
    }
}

PHASE repeated(void) {
#pragma omp parallel
    churn(steps / 3);
}

/* Only several threads take fresh pages and give them back, as with per-thread heaps. */
PHASE faults(void) {
    if (omp_get_max_threads() == 1)
        return;
#pragma omp parallel for schedule(dynamic)
    for (long turn = 0; turn < steps / 400000; turn++) {
        enum { BYTES = 1 << 20 };
        char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (long at = 0; pages != MAP_FAILED && at < BYTES; at += 4096)
            pages[at] = 1;
        munmap(pages, BYTES);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } phases[] = {{"even", even},     {"serial", serial},     {"skewed", skewed},
                  {"locked", locked}, {"repeated", repeated}, {"faults", faults}};
    steps = argc > 2 ? 1e6 * atof(argv[1]) : 0;
    for (int named = 2; named < argc && steps > 0; named++)
        for (size_t at = 0; at < sizeof phases / sizeof *phases; at++)
            if (!strcmp(argv[named], phases[at].name)) {
                double start = omp_get_wtime();
                phases[at].run();
                printf("%s: %.6f\n", phases[at].name, omp_get_wtime() - start);
            }
    if (steps <= 0)
        fprintf(stderr, "usage: losses MILLIONS_OF_STEPS PHASE...\n");
    return steps > 0 ? 0 : 2;
}
