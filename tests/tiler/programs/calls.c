// Calls functions.c. The source's loops must run 3 times.
#include "check.h"

void smooth(int rows, int columns, int pitch, const double *from, double *to);
double norm(size_t n, const void *z);
void multiply(int rows, const int *start, const int *column, const double *x, double *y);

int main(void) {
  static double a[LENGTH], b[LENGTH];
  static int start[101], column[400];
  fill(a, 3);
  smooth(37, 45, 50, a, b);
  smooth(0, 0, 0, NULL, NULL);
  show("smooth", b);
  smooth(5, 9, 7, a, b); // its rows overlap
  show("rows", b);
  smooth(4, 5, 5, a, a + 2); // its arrays do
  show("arrays", a);
  printf("%g %g\n", norm(LENGTH / 2, a), norm(0, NULL));
  for (int i = 0; i < 400; i++) {
    start[i / 4 + 1] = i + 1 - i / 4 % 3;
    column[i] = i * 7 % 300;
  }
  multiply(100, start, column, a, a + 300);
  show("sparse", a);
  multiply(100, start, column, a, a + 290); // only the indices tell that these overlap
  show("gathered", a);
}
