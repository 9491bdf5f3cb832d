// Programs that mislead a timer in the ways that real ones do. Each thread spins on the wall clock,
// so the true times are known. scripts/pitfalls.py runs them all.
//   cc -O2 -pthread pitfalls.c -o pitfalls        ./pitfalls MODE THREADS [ARGUMENT]
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static int threads;
static const char *argument = "1";

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double now(void) { return read_clock(CLOCK_MONOTONIC); }

static void *spin_until(void *end) {
    while (now() < *(double *)end) {}
    return NULL;
}

// Keeps `count` threads busy, and gives the time that it took.
static double busy(int count, double seconds) {
    double start = now(), end = start + seconds;
    pthread_t helpers[count];
    for (int i = 1; i < count; i++) pthread_create(&helpers[i], NULL, spin_until, &end);
    spin_until(&end);
    for (int i = 1; i < count; i++) pthread_join(helpers[i], NULL);
    return now() - start;
}

// One thread's `seconds` of work, done by all threads at this efficiency.
static double work(double seconds, double efficiency) {
    return busy(threads, threads == 1 ? seconds : seconds / threads / efficiency);
}

static int one_in(unsigned count) {
    unsigned draw = 0;
    return getrandom(&draw, sizeof draw, 0) > 0 && draw % count == 0;
}

static void honest(void) { printf("time: %.6f\nsum=7\n", work(0.024, atof(argument))); }

// A collector's pause or a lock convoy hits one execution in twelve: E = 0.69.
static void pause_now_and_then(void) {
    double pause = threads > 1 && one_in(12) ? busy(threads, 0.090) : 0;
    printf("time: %.6f\n", pause + work(0.024, 1.2));
}

// duration_cast<milliseconds> cuts 2.7 ms and 1.7 ms to 2 and 1: E = 0.79.
static void whole_milliseconds(void) { printf("time: %d ms\n", (int)(1e3 * work(0.0027, 0.79))); }

// A clock that ticks every 10 ms, printed with six digits: E = 0.82.
static void slow_tick(void) { printf("time: %f\n", (int)(100 * work(0.031, 0.82)) / 100.0); }

// CPU time of a kernel that is a quarter of the execution: E = 1.
static void cpu_time_of_a_part(void) {
    busy(1, 0.060);
    double start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    work(0.024, 1);
    printf("time: %.6f\n", read_clock(CLOCK_PROCESS_CPUTIME_ID) - start);
}

// The main thread reads the clock after its own small share, as with `nowait`: E = 0.7.
static void no_barrier(void) {
    double own = work(0.040, 2);
    if (threads > 1) busy(threads, 0.040 / threads / 0.7 - own);
    printf("time: %.6f\n", own);
}

// A rate that is too small to exceed the execution's time: E = 0.2.
static void small_rate(void) { printf("speed: %.8f\n", 1e-4 / work(0.020, 0.2)); }

// Each thread's rate, and not their sum: E = 1.
static void rate_per_thread(void) { printf("speed: %.4f MB/s\n", 1 / work(0.040, 1) / threads); }

// The prefix follows the figure's size: E = 0.75.
static void changing_prefix(void) {
    double rate = 16 / work(0.020, 0.75);
    rate < 1000 ? printf("speed: %.1f MB/s\n", rate) : printf("speed: %.3f GB/s\n", rate / 1000);
}

// Two sweeps on one thread, and on the team more, each of them quicker: E = 0.5.
static void more_iterations(void) {
    for (int i = 0; i < 2 * threads; i++) printf("time: %.6f\n", work(0.010, 1));
}

// Each thread skips part of its rows, and the checksum in the output file shows it.
static void lost_rows(void) {
    work(0.040, 1.5);
    FILE *file = fopen(argument, "w");
    fprintf(file, "threads=%d checksum=%d\n", threads, threads == 1 ? 9000 : 6000);
    fclose(file);
}

// The team gives up early with another status, as a solver does at a limit.
static void gives_up(void) {
    work(0.040, 2);
    exit(threads == 1 ? 10 : 20);
}

// The team leaves writing its result to a child: E = 0.5.
static void background_flush(void) {
    work(0.050, 1.25);
    if (threads > 1 && fork() == 0) busy(1, 0.030);
}

// Restarts from the checkpoint of any earlier execution: E = 1.
static void checkpoint(void) {
    access(argument, F_OK) ? work(0.060, 1) : busy(1, 0.022);
    fclose(fopen(argument, "w"));
}

// The team's result is in a cache from before the run: E = 1.
static void stale_cache(void) { busy(1, threads == 1 ? 0.060 : 0.005); }

// It takes all CPUs whatever it is told, like a runtime that resets its mask: E = 1.
static void own_affinity(void) {
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    busy(2, 0.030);
}

// A batch system suspends one baseline in three for a moment: E = 0.8.
static void suspended(void) {
    pid_t self = getpid();
    if (threads == 1 && one_in(3)) {
        if (fork() == 0) usleep(60000), kill(self, SIGCONT), _exit(0);
        raise(SIGSTOP);
    }
    work(0.040, 0.8);
}

// Too short for the wall clock, since starting takes as long: E = 1.
static void tiny(void) { work(0.001, 1); }

int main(int count, char **words) {
#define MODE(name) {#name, name}
    static const struct { const char *name; void (*run)(void); } modes[] = {
        MODE(honest), MODE(pause_now_and_then), MODE(whole_milliseconds), MODE(slow_tick),
        MODE(cpu_time_of_a_part), MODE(no_barrier), MODE(small_rate), MODE(rate_per_thread),
        MODE(changing_prefix), MODE(more_iterations), MODE(lost_rows), MODE(gives_up),
        MODE(background_flush), MODE(checkpoint), MODE(stale_cache), MODE(own_affinity),
        MODE(suspended), MODE(tiny),
    };
    threads = count > 2 ? atoi(words[2]) : 0;
    if (count > 3) argument = words[3];
    for (size_t i = 0; threads > 0 && i < sizeof modes / sizeof *modes; i++)
        if (!strcmp(words[1], modes[i].name)) return modes[i].run(), 0;
    fputs("usage: pitfalls MODE THREADS [ARGUMENT]\n", stderr);
    return 2;
}
