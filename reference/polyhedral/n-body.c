// The gravitational pull of every body on every other
// nestmark: quick n=331; standard n=8192; full n=65536
#include <math.h>

void n_body(int n, const double x[n], const double y[n], const double z[n], const double mass[n], double ax[n],
            double ay[n], double az[n]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sx = 0, sy = 0, sz = 0;
    for (int j = 0; j < n; j++) {
      const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const double inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01);
      const double pull = mass[j] * inverse * inverse * inverse;
      sx += pull * dx;
      sy += pull * dy;
      sz += pull * dz;
    }
    ax[i] = sx;
    ay[i] = sy;
    az[i] = sz;
  }
#pragma endscop
}
