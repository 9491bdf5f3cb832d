/* The energy of n point charges, summed over every pair. It scales badly until it is mended.
 *
 *   cc -O2 -fopenmp examples/charges.c -o charges -lm
 *   cc -O2 -fopenmp -DMENDED examples/charges.c -o charges-mended -lm
 *   ./charges N */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    double x, y, z, charge;
} Point;

__attribute__((noinline)) static void scatter(Point *points, long n) {
    for (long i = 0; i < n; i++)
        points[i] = (Point){drand48(), drand48(), drand48(), i % 2 ? 1 : -1};
}

__attribute__((noinline)) static double energy(const Point *points, long n) {
    double sum = 0;
#ifdef MENDED
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 16)
#else
#pragma omp parallel for reduction(+ : sum)
#endif
    for (long i = 0; i < n; i++)
        for (long j = 0; j < i; j++) {
            Point a = points[i], b = points[j];
            double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
            sum += a.charge * b.charge / sqrt(x * x + y * y + z * z);
        }
    return sum;
}

int main(int argc, char **argv) {
    long n = argc > 1 ? atol(argv[1]) : 0;
    Point *points = n < 2 ? NULL : calloc(n, sizeof(Point));
    if (!points) {
        fprintf(stderr, "usage: charges N, with N from 2 to what memory holds\n");
        return 2;
    }
    scatter(points, n);
    printf("energy: %.6g\n", energy(points, n));
    free(points);
    return 0;
}
